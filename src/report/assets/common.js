// What the plots and the display share. Texts enter the page only as text nodes.

/** The data of `page.rs`. */
const PAGE = JSON.parse(document.getElementById("data").textContent);

// From Okabe and Ito's palette and Tol's, which colour-blind readers can tell apart. Shapes and dashes differ too.
const BLUE = "#0072b2";
const VERMILION = "#d55e00";
const PURPLE = "#882255";
const GREEN = "#009e73";
const YELLOW = "#f0e442";
const INK = "#1a1a1a";
const FONT = "Helvetica, Arial, sans-serif";

const grouped = d3.format(",");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, text);

/** The nodes of a text in which `p_T` has a subscript. */
const subscripted = (text) =>
  text.split("p_T").flatMap((piece, index) => (index ? ["p", element("sub", {}, "T"), piece] : [piece]));

/** Adds such a text to an SVG selection. */
function addText(parent, text, attributes) {
  const node = parent.append("text").attr("fill", INK).style("white-space", "pre");
  Object.entries(attributes).forEach(([name, value]) => node.attr(name, value));
  const pieces = text.split("p_T");
  pieces.forEach((piece, index) => {
    if (index) node.append("tspan").attr("dy", 3).attr("font-size", "75%").text("T");
    node
      .append("tspan")
      .attr("dy", index ? -3 : 0)
      .text(index < pieces.length - 1 ? `${piece}p` : piece);
  });
  return node;
}

/** A picture that stands alone: it takes nothing from the page's style. */
function newSvg(width, height) {
  const svg = d3.create("svg").attr("width", width).attr("height", height).attr("viewBox", [0, 0, width, height]);
  svg.attr("font-family", FONT).attr("font-size", 13).attr("color", INK);
  svg.append("rect").attr("class", "paper").attr("width", width).attr("height", height).attr("fill", "#fff");
  return svg;
}

/** A table whose first row is its header. */
function tableOf(rows, className = "") {
  const cell = (tag) => (text) => element(tag, {}, ...subscripted(text));
  const row = (cells, index) => element("tr", {}, ...cells.map(cell(index ? "td" : "th")));
  return element("div", { className: "scroll" }, element("table", { className }, ...rows.map(row)));
}

/** A text in lines of at most `length` characters, broken at spaces where there are any. */
const wrapped = (text, length) =>
  text.match(new RegExp(`\\S(.{0,${length - 1}}(?=\\s|$)|.{${length - 1}})`, "gsu")) ?? [];

/** A copy of a picture that says which input and run it is of, since a saved one leaves the page behind. */
function withCaption(picture, title) {
  const { width, height } = picture.viewBox.baseVal;
  const lines = PAGE.caption.flatMap((line) => wrapped(line, Math.floor((width - 20) / 5.8)));
  const svg = newSvg(width, height + 8 + 13 * lines.length);
  svg.insert("title", ":first-child").text([title, ...PAGE.caption].join("\n"));
  svg.node().append(...picture.cloneNode(true).querySelectorAll(":scope > :not(.picked)"));
  lines.forEach((line, index) => addText(svg, line, { x: 10, y: height + 13 * (index + 1), "font-size": 10 }));
  return svg.node();
}

function saveButton(title, picture) {
  return button("Save SVG", () => {
    const text = new XMLSerializer().serializeToString(withCaption(picture(), title()));
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    const stem = title().toLowerCase();
    element("a", { href, download: `${stem.replace(/[^\p{L}\d]+/gu, "-")}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
