// Draws a chart of `chart.rs` with Observable Plot.

const CHART = { width: 480, height: 360, left: 66, right: 18, top: 54, bottom: 48, lower: 110 };
const LOOKS = [
  { colour: BLUE, symbol: "circle", fill: BLUE },
  { colour: VERMILION, symbol: "square", fill: "none" },
];

/** Each bin's ends and centre along x. Open ends are closed, so that they can be drawn. */
function binsOf({ bins, x }) {
  if (bins.names) return bins.names.map((name, index) => ({ name, x1: index - 0.5, x: index, x2: index + 0.5 }));
  const edges = [...bins.edges];
  const isLog = x.scale === "log";
  if (isLog && edges[0] === 0) edges[0] = edges[1] / 2;
  edges[edges.length - 1] ??= isLog ? 2 * edges.at(-2) : 2 * edges.at(-2) - edges.at(-3);
  return d3.pairs(edges, (x1, x2) => ({ x1, x2, x: isLog ? Math.sqrt(x1 * x2) : (x1 + x2) / 2 }));
}

/** The chart's series with their points, without the empty bins at either end. Null if there is no point. */
function layOut(chart) {
  const all = binsOf(chart);
  const isCount = chart.series[0].style === "steps";
  const isFilled = (_, bin) => chart.series.some(({ values }) => values[bin] && (!isCount || values[bin][0] > 0));
  if (!all.some(isFilled)) return null;
  const [first, last] = chart.bins.names ? [0, all.length - 1] : [all.findIndex(isFilled), all.findLastIndex(isFilled)];
  const series = chart.series.map((each, index) => {
    const points = each.values.flatMap((value, bin) =>
      value && bin >= first && bin <= last ? [{ ...all[bin], y: value[0], low: value[1], high: value[2] }] : [],
    );
    return { ...each, ...LOOKS[index], points };
  });
  return { bins: all.slice(first, last + 1), series };
}

/** Labels at 1, 2 and 5 in each decade, or at fewer if the axis is long. */
function logTicks([low, high]) {
  const decades = Math.log10(high / low);
  const leads = decades > 3 ? [1] : decades > 0.9 ? [1, 2, 5] : [1, 2, 3, 4, 5, 6, 8];
  const powers = d3.range(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)) + 1);
  const ticks = powers.flatMap((power) => leads.map((lead) => Number(`${lead}e${power}`)));
  return ticks.filter((tick) => tick >= low * 0.999 && tick <= high * 1.001);
}

const formatUpTo = (most) => (value) => d3.format(most >= 2e4 && Math.abs(value) >= 1 ? "~s" : "~f")(value);

function scaleOver(domain, isLog) {
  const ticks = isLog ? logTicks(domain) : d3.ticks(...domain, 6);
  return { type: isLog ? "log" : "linear", domain, ticks, text: formatUpTo(domain[1]) };
}

function verticalScale({ scale }, points) {
  if (scale === "percent") {
    const bottom = Math.max(0, 10 * Math.floor((d3.min(points, (point) => point.low) - 5) / 10));
    return scaleOver([bottom, 100 + 0.04 * (100 - bottom)]);
  }
  const top = d3.max(points, (point) => point.high);
  if (scale === "log") {
    return scaleOver([0.6 * (d3.min(points, (point) => (point.y > 0 ? point.y : NaN)) ?? 1), 1.5 * (top || 1)], true);
  }
  return scaleOver([
    1.1 *
      Math.min(
        0,
        d3.min(points, (point) => point.low),
      ),
    top > 0 ? 1.1 * top : 1,
  ]);
}

function marksOf({ style, points, colour, symbol, fill }, { type, domain: [bottom] }, hasWidths) {
  const held = (key) => (point) => Math.max(point[key], bottom);
  const shown = points.filter((point) => type !== "log" || point.y > 0);
  const bars = Plot.ruleX(shown, { x: "x", y1: held("low"), y2: "high", stroke: colour });
  if (style === "curve") return Plot.line(points, { x: "x", y: "y", stroke: colour, curve: "monotone-x" });
  if (style === "steps") {
    const outline = points.flatMap((point) => [point.x1, point.x2].map((x) => [x, held("y")(point)]));
    return [
      Plot.areaY(outline, { x: "0", y1: bottom, y2: "1", fill: colour, fillOpacity: 0.12 }),
      Plot.line(outline, { stroke: colour }),
      bars,
    ];
  }
  const title = ({ x1, x2, name, y, low, high }) => {
    const short = d3.format(".4~r");
    return `${name ?? `${short(x1)} to ${short(x2)}`}: ${short(y)} (${short(low)} to ${short(high)})`;
  };
  const r = points.length > 30 ? 2.4 : 3.4;
  return [
    bars,
    hasWidths ? Plot.ruleY(shown, { y: "y", x1: "x1", x2: "x2", stroke: colour }) : null,
    Plot.dot(shown, { x: "x", y: "y", r, symbol, fill, stroke: colour, strokeWidth: 1.2, title }),
  ];
}

/** Adds a framed panel from `top` to `bottom`, and the label of its y axis. */
function addPanel(svg, [top, bottom], label, { x, y, marks, marginLeft = CHART.left }) {
  const plot = Plot.plot({
    width: CHART.width,
    height: +svg.attr("height"),
    marginLeft,
    marginRight: CHART.right,
    marginTop: top,
    marginBottom: svg.attr("height") - bottom,
    x: { type: x.type, domain: x.domain, label: null },
    y: { type: y.type, domain: y.domain, label: null, padding: 0.3 },
    r: { type: "identity" },
    marks: [
      y.type === "band" ? Plot.gridX(x.ticks) : Plot.gridY(y.ticks),
      Plot.axisX(x.ticks, { text: x.text }),
      Plot.axisY(y.ticks ?? y.domain, { text: y.text }),
      Plot.frame(),
      marks,
    ],
  });
  svg
    .append("g")
    .attr("text-anchor", "middle")
    .attr("fill", INK)
    .node()
    .append(...plot.querySelectorAll(":scope > g, :scope > rect"));
  addText(svg, label, {
    transform: `translate(15,${(top + bottom) / 2}) rotate(-90)`,
    "text-anchor": "middle",
    "font-size": 14,
  });
}

function addLegend(svg, series) {
  let x = CHART.left + 8;
  for (const { name, style, colour, symbol, fill } of series.filter((each) => each.name)) {
    const shape = d3.symbol(symbol === "square" ? d3.symbolSquare : d3.symbolCircle, 40)();
    svg
      .append("path")
      .attr("transform", `translate(${x},40)`)
      .attr("d", style === "points" ? shape : "M-8,0H8")
      .attr("stroke", colour)
      .attr("stroke-width", 1.4)
      .attr("fill", fill);
    addText(svg, name, { x: x + 12, y: 44 });
    x += 40 + 6.6 * name.length;
  }
}

function addBars(svg, rows, { bins, series: [{ points }] }) {
  const text = (point) => d3.format(point.y >= 100 ? ".0f" : point.y >= 10 ? ".1f" : ".2f")(point.y);
  addPanel(svg, rows, "", {
    marginLeft: 90,
    x: scaleOver([0, 1.18 * d3.max(points, (point) => point.high) || 1]),
    y: { type: "band", domain: bins.map((bin) => bin.name), text: String },
    marks: [
      Plot.barX(points, { y: "name", x: "y", fill: BLUE, fillOpacity: 0.7 }),
      Plot.ruleY(points, { y: "name", x1: "low", x2: "high" }),
      Plot.text(points, { y: "name", x: "high", text, dx: 5, textAnchor: "start" }),
    ],
  });
}

/** The second series less the first. Both come from the same clusters, so it has no statistical error. */
function addDifference(svg, rows, x, { bins, series }) {
  const count = (side, bin) => series[side].points[bin]?.y ?? 0;
  const points = bins.map((bin, index) => ({ ...bin, y: count(1, index) - count(0, index) }));
  const reach = d3.max(points, (point) => Math.abs(point.y));
  const domain = d3.nice(-reach || -1, reach || 1, 2);
  addPanel(svg, rows, "B − A", {
    x,
    y: { domain: domain.map((end) => 1.25 * end), ticks: [domain[0], 0, domain[1]], text: formatUpTo(reach) },
    marks: [
      Plot.rect(points, { x1: "x1", x2: "x2", y1: 0, y2: "y", fill: VERMILION }),
      Plot.ruleY([0]),
      reach ? null : Plot.text(["equal in every bin"], { frameAnchor: "top-right", dx: -6, dy: 14 }),
    ],
  });
}

/** A chart as a figure, or null if it has no point. */
function drawChart(chart) {
  const layout = layOut(chart);
  if (!layout) return null;
  const { bins, series } = layout;
  const height = CHART.height + (chart.difference ? CHART.lower - 40 : 0);
  const svg = newSvg(CHART.width, height).attr("role", "img").attr("aria-label", chart.title);
  const [top, bottom] = [series.some((each) => each.name) ? CHART.top : 34, height - CHART.bottom];
  if (series[0].style === "bars") {
    addBars(svg, [top, bottom], layout);
  } else {
    const x = scaleOver([bins[0].x1, bins.at(-1).x2], chart.x.scale === "log");
    if (chart.bins.names) Object.assign(x, { ticks: d3.range(bins.length), text: (bin) => bins[bin].name });
    const y = verticalScale(
      chart.y,
      series.flatMap((each) => each.points),
    );
    const marks = series.map((each) => marksOf(each, y, !chart.bins.names && !chart.difference));
    const end = chart.difference ? bottom - CHART.lower : bottom;
    addPanel(svg, [top, end], chart.y.label, { x: chart.difference ? { ...x, text: () => "" } : x, y, marks });
    if (chart.difference) addDifference(svg, [end + 8, bottom], x, layout);
  }
  addText(svg, chart.title, { x: CHART.left, y: 22, "font-size": 15, "font-weight": "bold" });
  addText(svg, chart.x.label, {
    x: (CHART.left + CHART.width - CHART.right) / 2,
    y: height - 10,
    "text-anchor": "middle",
    "font-size": 14,
  });
  addLegend(svg, series);
  return element(
    "figure",
    {},
    svg.node(),
    element(
      "figcaption",
      {},
      saveButton(
        () => chart.title,
        () => svg.node(),
      ),
    ),
  );
}
