// What the plots and the display share. Texts enter the page only as text nodes.

// From Okabe and Ito's palette and Tol's, which colour-blind readers can tell apart. Shapes and dashes differ too.
const BLUE = "#0072b2";
const VERMILION = "#d55e00";
const PURPLE = "#882255";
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

function saveButton(name, picture) {
  return button("Save SVG", () => {
    const text = new XMLSerializer().serializeToString(picture());
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    const download = `${name()
      .toLowerCase()
      .replace(/[^\p{L}\d]+/gu, "-")}.svg`;
    element("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
