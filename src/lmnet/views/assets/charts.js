// Draws a chart to suit the width that it has. Shared by the report and the explorer.
const lmnetCharts = (() => {
  const config = {
    displaylogo: false,
    showSendToCloud: false,
    scrollZoom: false,
    modeBarButtonsToRemove: ["select2d", "autoScale2d", "zoomIn2d", "zoomOut2d", "resetCameraLastSave3d"],
    toImageButtonOptions: { format: "png", scale: 2 },
  };
  const NARROWEST_PANEL = 205;

  function fitted(layout, width) {
    const result = { ...layout, width };
    if (layout.grid) {
      const { panels, row, columns: most } = layout.meta;
      const room = Math.floor((width - 50) / Math.max(NARROWEST_PANEL, 0.85 * row));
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

  const resizes = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.clientWidth && target.clientWidth !== target.drawnWidth) {
        requestAnimationFrame(() => target.chart && render(target));
      }
    }
  });

  return {
    draw(element, chart) {
      element.chart = chart;
      const drawn = render(element);
      resizes.observe(element);
      return drawn;
    },
    erase(element) {
      resizes.unobserve(element);
      element.chart = null;
      Plotly.purge(element);
    },
  };
})();
