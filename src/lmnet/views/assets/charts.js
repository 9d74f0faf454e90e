// Draws a chart to suit the width that it has. Shared by the report and the explorer.
const lmnetCharts = (() => {
  const config = {
    displaylogo: false,
    showSendToCloud: false,
    scrollZoom: false,
    modeBarButtonsToRemove: ["select2d", "autoScale2d", "zoomIn2d", "zoomOut2d", "resetCameraLastSave3d"],
    toImageButtonOptions: { format: "png", scale: 2 },
  };
  const NARROWEST_PANEL = 175;

  function fitted(layout, width) {
    const result = { ...layout, width };
    if (layout.grid) {
      const { panels, row, columns: most } = layout.meta;
      const room = Math.floor((width - 40) / Math.max(NARROWEST_PANEL, 0.75 * row));
      const rows = Math.ceil(panels / Math.max(1, Math.min(most, room)));
      const columns = Math.ceil(panels / rows);
      const gap = layout.meta.gap;
      result.grid = { ...layout.grid, rows, columns, xgap: (gap * columns) / (width - 70 + gap) };
      result.height += (rows - layout.grid.rows) * row;
    }
    if (width < 520 && layout.showlegend !== false) result.height += 36;
    if (layout.scene) result.height = Math.min(result.height, Math.round(width + 30));
    return result;
  }

  function render(element) {
    const { data, layout } = element.chart;
    const width = (element.drawnWidth = element.clientWidth);
    const sized = fitted(layout, width);
    element.style.height = `${sized.height}px`;
    return Plotly.react(element, data, sized, config);
  }

  // Plotly takes 10 ms a panel to draw a grid again. If only the curves have moved, their outlines are set directly,
  // and Plotly catches up at the next pause. Anything unexpected gives false, and so the ordinary way.
  function reshaped(element, data) {
    return data.every((trace, index) => {
      const drawn = element._fullData?.[index];
      if (drawn?.visible === "legendonly") return true;
      const node = drawn && element.querySelector(`.scatterlayer .trace${drawn.uid}`);
      if (!node || !Array.isArray(trace.x) || !Array.isArray(trace.y)) return false;
      const [x, y] = ["x", "y"].map((letter) => element._fullLayout[drawn[`${letter}axis`].replace(letter, "$&axis")]);
      const places = trace.x.map((value, k) => `${x.c2p(value)},${y.c2p(trace.y[k])}`);
      const paths = node.querySelectorAll("path");
      for (const [k, path] of paths.entries()) {
        if (trace.mode === "markers") path.setAttribute("transform", `translate(${places[k]})`);
        else path.setAttribute("d", `M${places.join("L")}`);
      }
      return paths.length > 0;
    });
  }

  const resizes = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.clientWidth && target.clientWidth !== target.drawnWidth) {
        requestAnimationFrame(() => target.chart && render(target));
      }
    }
  });

  return {
    config,
    draw(element, chart) {
      const outline = JSON.stringify([chart.layout, chart.data.map((trace) => trace.name)]);
      const same = element.outline === outline && element.drawnWidth === element.clientWidth;
      Object.assign(element, { chart, outline });
      clearTimeout(element.pause);
      if (same && chart.layout.meta?.steady && reshaped(element, chart.data)) {
        element.pause = setTimeout(() => render(element), 300);
        return Promise.resolve();
      }
      const drawn = render(element);
      resizes.observe(element);
      return drawn;
    },
    erase(element) {
      resizes.unobserve(element);
      clearTimeout(element.pause);
      element.chart = element.outline = null;
      Plotly.purge(element);
    },
  };
})();
