// Draws a map of `occupancy.rs`.

const MAP = { right: 84, top: 56, shades: 12 };

/** A rectangle on a map as a path, in two parts if it lies across φ = ±π. */
function patchOf(x, y, { z, phi }) {
  const held = (angle) => Math.min(Math.max(angle, -Math.PI), Math.PI);
  const parts = [-2, 0, 2].map((turns) => phi.map((end) => held(end + turns * Math.PI)));
  const drawn = parts.filter(([from, to], part) => part === 1 || from < to);
  return drawn.map(([from, to]) => `M${x(z[0])},${y(from)}H${x(z[1])}V${y(to)}H${x(z[0])}Z`).join("");
}

function addMapAxis(svg, axis, [x, y]) {
  svg.append("g").attr("transform", `translate(${x},${y})`).call(axis).attr("font-family", FONT).attr("font-size", 13);
}

/** Adds the bins, shaded by the logarithm of their counts, and the key to the shades. Empty ones stay white. */
function addBins(svg, x, y, bins) {
  const level = d3.scaleLog([1, Math.max(10, d3.max(bins, (bin) => bin.count))], [0, MAP.shades]);
  const colour = (shade) => d3.interpolateBlues(0.15 + (0.7 * shade) / MAP.shades);
  const filled = bins.filter((bin) => bin.count);
  const shades = svg.append("g").attr("shape-rendering", "crispEdges");
  for (const [shade, some] of d3.group(filled, (bin) => Math.min(Math.floor(level(bin.count)), MAP.shades - 1))) {
    shades.append("path").attr("fill", colour(shade)).attr("d", some.map((bin) => patchOf(x, y, bin)).join(""));
  }
  const [left, key] = [x.range()[1] + 10, level.copy().range(y.range())];
  for (const shade of d3.range(MAP.shades)) {
    const [from, to] = [shade, shade + 1].map((edge) => key(level.invert(edge)));
    shades.append("path").attr("fill", colour(shade)).attr("d", `M${left},${from}h12V${to}h-12Z`);
  }
  addMapAxis(svg, d3.axisRight(key).tickValues(logTicks(key.domain())).tickFormat(d3.format("~s")), [left + 12, 0]);
}

function drawMap({ layer, axis, span, counts, dead_chips: dead, hot_chips: hot }) {
  const [title, bottom] = [`Occupancy of layer ${layer}`, CHART.height - CHART.bottom];
  const svg = newSvg(CHART.width, CHART.height + 4).attr("role", "img").attr("aria-label", title);
  const x = d3.scaleLinear(span, [CHART.left, CHART.width - MAP.right]).clamp(true);
  const y = d3.scaleLinear([-Math.PI, Math.PI], [bottom, MAP.top]);
  const ends = ([from, to], bin) => [bin, bin + 1].map((edge) => from + ((to - from) * edge) / counts.length);
  const bins = counts.flatMap((row, i) => row.map((count, j) => ({ count, phi: ends(y.domain(), i), z: ends(span, j) })));
  addBins(svg, x, y, bins);

  const kinds = [
    { chips: dead, name: "Dead chips", fill: INK, stroke: INK },
    { chips: hot.length ? hot : null, name: "Chips with hot pixels", fill: "none", stroke: VERMILION },
  ];
  kinds.filter((kind) => kind.chips).forEach(({ chips, name, fill, stroke }, place) => {
    const left = CHART.left + 140 * place;
    const shapes = [`M${left},36h12v9h-12Z`, ...chips.map((chip) => patchOf(x, y, chip))];
    svg.append("path").attr("d", shapes.join("")).attr("fill", fill).attr("stroke", stroke);
    addText(svg, `${name}: ${grouped(chips.length)}`, { x: left + 18, y: 45 });
  });
  const frame = patchOf(x, y, { z: x.domain(), phi: y.domain() });
  svg.append("path").attr("d", frame).attr("fill", "none").attr("stroke", INK);
  addMapAxis(svg, d3.axisBottom(x).ticks(6), [0, bottom]);
  addMapAxis(svg, d3.axisLeft(y).ticks(6), [CHART.left, 0]);
  const label = { "text-anchor": "middle", "font-size": 14 };
  const upright = (at) => ({ ...label, transform: `translate(${at},${y(0)}) rotate(-90)` });
  addText(svg, title, { x: CHART.left, y: 22, "font-size": 15, "font-weight": "bold" });
  addText(svg, `${axis} (cm)`, { ...label, x: d3.mean(x.range()), y: CHART.height - 10 });
  addText(svg, "φ (rad)", upright(15));
  addText(svg, "Clusters", upright(CHART.width - 8));

  tooltip.follow(svg, (event) => {
    const [across, down] = d3.pointer(event, svg.node());
    const [z, phi] = [x.copy().clamp(false).invert(across), y.invert(down)];
    const covers = (turns) => (each) =>
      each.z[0] <= z && z < each.z[1] && turns.some((turn) => each.phi[0] <= phi + turn && phi + turn < each.phi[1]);
    const [bin, isHere] = [bins.find(covers([0])), covers([-2 * Math.PI, 0, 2 * Math.PI])];
    if (!bin) return tooltip.hide();
    const range = (both, digits) => both.map((end) => fixed(end, digits)).join(" to ");
    const lines = [
      `${axis} ${range(bin.z, 1)} cm, φ ${range(bin.phi, 2)}`,
      `Clusters: ${grouped(bin.count)}`,
      ...(dead ?? []).filter(isHere).map((chip) => `Chip ${chip.id} is dead`),
      ...hot.filter(isHere).map((chip) => `Hot pixels on chip ${chip.id}: ${chip.hot_pixels}`),
    ];
    return tooltip.show(lines.join("\n"), event, null);
  });
  return element("figure", {}, svg.node(), element("figcaption", {}, saveButton(() => title, () => svg.node())));
}

function drawOccupancy(maps) {
  const text = "The clusters of the whole input, with the dead chips and hot pixels of its maps. Empty bins are white.";
  return [element("p", {}, text), element("div", { className: "maps" }, ...maps.map(drawMap))];
}
