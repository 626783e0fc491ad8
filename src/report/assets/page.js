// Builds the page from the data of `page.rs`.

function drawHeadline({ title, value, uncertainty, unit }) {
  // As many decimals as show the uncertainty's first digit.
  const digits = uncertainty > 0 ? Math.max(0, Math.min(3, -Math.floor(Math.log10(uncertainty)))) : 2;
  const number = uncertainty === null ? grouped(value) : fixed(value, digits);
  const rest = uncertainty === null ? unit : `± ${fixed(uncertainty, digits)} ${unit}`;
  return element("div", {}, element("small", {}, ...subscripted(title)), element("b", {}, number), ` ${rest}`);
}

function drawTable({ name, rows }) {
  const row = (cells, index) => element("tr", {}, ...cells.map((cell) => element(index ? "td" : "th", {}, cell)));
  const table = element("table", { className: name ? "" : "singles" }, ...rows.map(row));
  return [...(name ? [element("h3", {}, name)] : []), element("div", { className: "scroll" }, table)];
}

function drawPage({ title, facts, notices, headlines, transcript, sections, display, tables }) {
  document.title = title;
  const parts = sections.flatMap(({ title, text, charts }) => {
    const figures = charts.map(drawChart).filter(Boolean);
    const grid = element("div", { className: "charts" }, ...figures);
    return figures.length ? [[title, element("p", {}, ...subscripted(text)), grid]] : [];
  });
  if (display) parts.push(["Event display", ...drawDisplay(display)]);
  if (tables.length) parts.push(["All figures", ...tables.flatMap(drawTable)]);

  const anchor = (heading) => heading.toLowerCase().replaceAll(" ", "-");
  const fact = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  // In a notebook's frame, a bare fragment would lead to the notebook.
  const link = ([heading]) => element("a", { href: `${location.href.split("#")[0]}#${anchor(heading)}` }, heading);
  document.body.append(
    element(
      "header",
      {},
      element("h1", {}, title),
      element("dl", {}, ...facts.map(fact)),
      ...notices.map((notice) => element("p", { className: "notice" }, notice)),
      element("div", { className: "headlines" }, ...headlines.map(drawHeadline)),
      transcript ? element("pre", {}, transcript) : "",
      element("nav", {}, ...parts.map(link)),
    ),
    ...parts.map(([heading, ...content]) =>
      element("section", { id: anchor(heading) }, element("h2", {}, heading), ...content),
    ),
  );
}

drawPage(JSON.parse(document.getElementById("data").textContent));
