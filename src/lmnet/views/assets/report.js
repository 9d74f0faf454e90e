// Flat charts are drawn one after the other, so that the text can be read at once. A browser allows only a few
// three-dimensional ones at a time, so with many of them each is drawn while it is in sight.
(async () => {
  const charts = JSON.parse(document.getElementById("charts").textContent);
  const elements = [...document.querySelectorAll(".chart")];
  const crowded = charts.filter((chart) => chart.layout.scene).length > 6;
  const sight = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting) lmnetCharts.draw(target, charts[elements.indexOf(target)]);
        else lmnetCharts.erase(target);
      }
    },
    { rootMargin: "400px" },
  );
  for (const [index, element] of elements.entries()) {
    await new Promise((resume) => setTimeout(resume));
    if (crowded && charts[index].layout.scene) sight.observe(element);
    else await lmnetCharts.draw(element, charts[index]);
  }
  document.body.dataset.drawn = "true";
})();
