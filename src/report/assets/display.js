// The event display: its controls and its two views.

function projections(layers) {
  const radius = 1.06 * d3.max(layers, ([, outer]) => outer);
  const lengthOf = ([, , back, front]) => Math.max(-back, front);
  const length = 1.05 * d3.max(layers, lengthOf);
  const [innerRadius, innerLength] = [layers[2][1], lengthOf(layers[2])];
  // A layer's circle as four arcs, which browsers still draw well when it is huge.
  const circle = ([r], x, y) => {
    const arc = (px, py) => `A${x(r) - x(0)},${x(r) - x(0)} 0 0 0 ${x(px)},${y(py)}`;
    return `M${x(r)},${y(0)}${arc(0, r)}${arc(-r, 0)}${arc(0, -r)}${arc(r, 0)}`;
  };
  const xyWidth = () => document.querySelector("#view-xy .stage").clientWidth - MARGIN.left - MARGIN.right;
  return [
    {
      name: "xy",
      layers: layers.filter(([inner, outer]) => inner === outer),
      axes: [0, 1],
      labels: ["x (cm)", "y (cm)"],
      layerPath: circle,
      extent: [
        [-radius, radius],
        [-radius, radius],
      ],
      heightFor: (width) => width,
      closeUpScale: radius / (1.25 * innerRadius),
      closeUpRow: 0.5,
    },
    {
      name: "rz",
      layers,
      axes: [2, 3],
      labels: ["z (cm)", "r (cm)"],
      layerPath: ([inner, outer, back, front], x, y) => `M${x(back)},${y(inner)}L${x(front)},${y(outer)}`,
      extent: [
        [-length, length],
        [-0.03 * radius, radius],
      ],
      heightFor: (width) => Math.min(xyWidth(), 0.8 * width),
      closeUpScale: length / (1.1 * innerLength),
      closeUpRow: 0.95,
    },
  ];
}

function swatch({ isLine, colour, dash, symbol, fill }) {
  const svg = d3.create("svg").attr("width", 22).attr("height", 14).attr("viewBox", [-11, -7, 22, 14]);
  svg
    .append("path")
    .attr("d", isLine ? "M-11,0H11" : d3.symbol(symbol ?? d3.symbolSquare, symbol ? 50 : 24)())
    .attr("fill", fill ?? colour)
    .attr("stroke", colour ?? INK)
    .attr("stroke-width", isLine ? 2.5 : 0.8)
    .attr("stroke-dasharray", dash?.join(" "));
  return svg.node();
}

function drawDisplay({ layers, frames, has_truth: hasTruth, has_v0s: hasV0s }) {
  if (hasTruth) KINDS.tracks.name = "Pure tracks";
  const unmark = () => views.forEach((view) => view.highlight(null));
  const hover = (item, pointer) => {
    if (!item) return tooltip.hide();
    tooltip.show(item.describe(), pointer, unmark);
    return views.forEach((view) => view.highlight(item));
  };
  const views = projections(layers).map((projection) => new View(projection, hover));

  const option = ({ rof, own, tracks }, value) =>
    element(
      "option",
      { value, selected: value === 0 },
      `${rof}: ${grouped(tracks.length)} tracks, ${grouped(own)} clusters`,
    );
  const options = d3.sort(frames.map(option), ({ value }) => Number(frames[value].rof));
  const chooser = element("select", { id: "rof", onchange: () => load() }, ...options);
  const leastPt = element("input", {
    id: "least-pt",
    type: "range",
    min: 0,
    max: 2,
    step: 0.1,
    value: 0,
    oninput: () => filter(),
  });
  const leastPtText = element("span");
  const kinds = Object.entries({
    ...KINDS,
    collisions: { ...VERTEX_KINDS.missed, name: "Missed collisions", needsTruth: true },
    vertices: { ...VERTEX_KINDS.found, name: "Vertices" },
  });
  const switches = kinds
    .filter(([, look]) => (hasTruth || !look.needsTruth) && (hasV0s || !look.needsV0s))
    .map(([key, look]) => {
      const box = element("input", { id: `show-${key}`, type: "checkbox", checked: true, onchange: () => filter() });
      const count = element("span");
      return { key, look, box, count, label: element("label", {}, box, swatch(look), look.name, count) };
    });
  const keys = hasTruth ? [element("label", {}, swatch(VERTEX_KINDS.fake), "Vertex with no collision")] : [];

  let whole;
  function filter() {
    const shown = { ...whole };
    for (const { key, look, box, count } of switches) {
      const items = look.isLine ? whole[key].filter(({ pt }) => pt === null || pt >= leastPt.value) : whole[key];
      count.textContent = `(${grouped(Array.isArray(items) ? items.length : items.length / 4)})`;
      shown[key] = box.checked ? items : [];
    }
    leastPtText.textContent = `${leastPt.value} GeV/c`;
    hover(null);
    views.forEach((view) => view.show(shown));
  }
  function load() {
    whole = eventOf(frames[chooser.value]);
    filter();
  }
  chooser.value = 0;
  load();

  return [
    element(
      "p",
      {},
      "Scroll or pinch to zoom, drag to pan, and point at or tap a track or a vertex to see its parameters. " +
        "Tracks are drawn as arcs through their clusters. To embed other readout frames, pass --rofs.",
    ),
    element(
      "div",
      { className: "controls" },
      element("label", {}, "Readout frame", chooser),
      element("label", {}, element("span", {}, ...subscripted("Least p_T")), leastPt, leastPtText),
    ),
    element("div", { className: "controls legend" }, ...switches.map(({ label }) => label), ...keys),
    element("div", { className: "views" }, ...views.map((view) => view.figure)),
  ];
}
