// Builds the page from the data of `page.rs`.

function drawHeadline({ title, value, uncertainty, unit }) {
  // As many decimals as show the uncertainty's first digit.
  const digits = uncertainty > 0 ? Math.max(0, Math.min(3, -Math.floor(Math.log10(uncertainty)))) : 2;
  const number = uncertainty === null ? grouped(value) : fixed(value, digits);
  const rest = uncertainty === null ? unit : `± ${fixed(uncertainty, digits)} ${unit}`;
  return element("div", {}, element("small", {}, ...subscripted(title)), element("b", {}, number), ` ${rest}`);
}

const drawTable = ({ name, rows }) => (name ? [element("h3", {}, name), tableOf(rows)] : [tableOf(rows, "singles")]);

const anchorOf = (heading) => heading.toLowerCase().replaceAll(" ", "-");

/** How each result was made, side by side. What differs between two is marked. */
function drawRuns(runs) {
  const draw = ({ name, facts }) => {
    const fact = ([key, value]) => {
      const isShared = runs.every((other) => other.facts.some((each) => each[0] === key && each[1] === value));
      return [element("dt", {}, key), element("dd", { className: isShared ? "" : "differs" }, value)];
    };
    return element(
      "div",
      {},
      runs.length > 1 ? element("h3", {}, name) : "",
      element("dl", {}, ...facts.flatMap(fact)),
    );
  };
  return element("div", { className: "runs" }, ...runs.map(draw));
}

function drawPage({ title, runs, notices, headlines, summary, transcript, sections, occupancy, display, tables }) {
  document.title = title;
  const parts = sections.flatMap((section) => {
    const figures = section.charts.map(drawChart).filter(Boolean);
    const grid = element("div", { className: "charts" }, ...figures);
    return figures.length ? [[section.title, element("p", {}, ...subscripted(section.text)), grid]] : [];
  });
  if (occupancy.length) parts.push(["Occupancy", ...drawOccupancy(occupancy)]);
  if (display) parts.push(["Event display", ...drawDisplay(display)]);
  if (tables.length) parts.push(["All figures", ...tables.flatMap(drawTable)]);
  if (transcript) parts.push(["Bit by bit", element("pre", {}, transcript)]);

  // In a notebook's frame, a bare fragment would lead to the notebook.
  const link = ([heading]) => element("a", { href: `${location.href.split("#")[0]}#${anchorOf(heading)}` }, heading);
  document.body.append(
    element(
      "header",
      {},
      element("h1", {}, title),
      ...notices.map((notice) => element("p", { className: "notice" }, notice)),
      element("div", { className: "headlines" }, ...headlines.map(drawHeadline)),
      summary.length ? tableOf(summary, "summary") : "",
      drawRuns(runs),
      element("nav", {}, ...parts.map(link)),
    ),
    ...parts.map(([heading, ...content]) =>
      element("section", { id: anchorOf(heading) }, element("h2", {}, heading), ...content),
    ),
    tooltip.node,
  );
}

drawPage(PAGE);
