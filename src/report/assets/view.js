// One projection of an event: axes, layers and vertices in SVG, over clusters and tracks on a canvas.
//
// A busy event takes too long to draw for every step of a gesture. So the finished canvas is only moved and
// scaled, and once the gesture rests a second one is drawn, a little in each animation frame, and swapped in.

const MARGIN = { left: 56, right: 12, top: 28, bottom: 44 };
/** A canvas reaches this share of the window beyond each edge, so that a pan uncovers no blank. */
const OVERHANG = 0.3;
const REST_MS = 120;
const SLICE_MS = 7;
const DOTS_IN_BATCH = 400;
const HOVER_PIXELS = 7;

/** The part of a segment within a box, or null. Dashes would be worked out along all of it. */
function clipped([x0, y0, x1, y1], [left, top, right, bottom]) {
  let [enter, leave] = [0, 1];
  for (const [from, step, low, high] of [
    [x0, x1 - x0, left, right],
    [y0, y1 - y0, top, bottom],
  ]) {
    const [a, b] = [(low - from) / step, (high - from) / step];
    [enter, leave] = [Math.max(enter, Math.min(a, b)), Math.min(leave, Math.max(a, b))];
  }
  return enter < leave ? [enter, leave].flatMap((share) => [x0 + share * (x1 - x0), y0 + share * (y1 - y0)]) : null;
}

class View {
  /** `projection` has a name, the two `axes` of a point, their labels and `extent`, and how layers are drawn. */
  constructor(projection, onHover) {
    Object.assign(this, projection, { transform: d3.zoomIdentity, event: null, picked: null });
    this.window = element("div", { className: "window" });
    this.stage = element("div", { className: "stage" }, this.window);
    this.zoom = d3
      .zoom()
      .scaleExtent([0.5, 5000])
      .on("zoom", ({ transform }) => {
        this.transform = transform;
        onHover(null);
        this.follow();
        this.repaint(REST_MS);
      });
    const buttons = [
      button("+", () => this.surface.call(this.zoom.scaleBy, 2, this.pivot())),
      button("−", () => this.surface.call(this.zoom.scaleBy, 0.5, this.pivot())),
      button("Inner layers", () => this.surface.call(this.zoom.transform, this.closeUp())),
      button("Reset", () => this.surface.call(this.zoom.transform, d3.zoomIdentity)),
      saveButton(
        () => `rof ${this.event.rof} ${this.name}`,
        () => this.picture(),
      ),
    ];
    this.figure = element("figure", { id: `view-${this.name}` }, this.stage, element("figcaption", {}, ...buttons));
    this.onHover = onHover;
    new ResizeObserver(() => requestAnimationFrame(() => this.resize())).observe(this.stage);
  }

  resize() {
    const outer = this.stage.clientWidth;
    if (outer === this.outerWidth || outer < 100) return;
    this.outerWidth = outer;
    this.width = outer - MARGIN.left - MARGIN.right;
    this.height = Math.round(this.heightFor(this.width));
    const [xs, ys] = this.extent;
    this.base = [d3.scaleLinear(xs, [0, this.width]), d3.scaleLinear(ys, [this.height, 0])];
    Object.assign(this.window.style, {
      left: `${MARGIN.left}px`,
      top: `${MARGIN.top}px`,
      width: `${this.width}px`,
      height: `${this.height}px`,
    });

    this.root?.remove();
    this.root = newSvg(outer, this.height + MARGIN.top + MARGIN.bottom);
    this.root.select(".paper").attr("fill", "none");
    const inside = this.root.append("g").attr("transform", `translate(${MARGIN.left},${MARGIN.top})`);
    // An inner svg element clips what it holds.
    const clip = inside.append("svg").attr("width", this.width).attr("height", this.height);
    ["event", "layers", "picked", "vertices"].forEach((name) => clip.append("g").attr("class", name));
    inside.append("g").attr("class", "x axis").attr("transform", `translate(0,${this.height})`);
    inside.append("g").attr("class", "y axis");
    const label = { "text-anchor": "middle", "font-size": 14 };
    addText(inside, this.labels[0], { ...label, x: this.width / 2, y: this.height + 38 });
    addText(inside, this.labels[1], { ...label, transform: `translate(-43,${this.height / 2}) rotate(-90)` });
    addText(inside, "", { class: "title", y: -10, "font-size": 15, "font-weight": "bold" });
    this.surface = inside
      .append("rect")
      .attr("class", "surface")
      .attr("width", this.width)
      .attr("height", this.height)
      .attr("fill-opacity", 0)
      .attr("stroke", INK);
    tooltip.follow(this.surface, (event) => this.onHover(this.nearest(d3.pointer(event)), event));
    this.stage.append(this.root.node());
    this.window.replaceChildren();
    this.zoom.extent([
      [0, 0],
      [this.width, this.height],
    ]);
    this.surface.call(this.zoom).call(this.zoom.transform, d3.zoomIdentity);
  }

  /** The place that the buttons hold still: where the tracks start, or the window's centre once that is out of view. */
  pivot() {
    const [x, y] = this.places().map((place) => place(this.event.focus));
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height ? [x, y] : [this.width / 2, this.height / 2];
  }

  closeUp() {
    const [x, y] = this.base.map((scale, which) => scale(this.event.focus[this.axes[which]]));
    return d3.zoomIdentity
      .translate(this.width / 2, this.closeUpRow * this.height)
      .scale(this.closeUpScale)
      .translate(-x, -y);
  }

  show(event) {
    this.event = event;
    // The kinds are shuffled, by the golden ratio. Drawn last, a few fakes would hide a crowd of good tracks.
    const paths = ["tracks", "fakes", "missed", "v0s"].flatMap((key) =>
      event[key].map((path, index) => ({ path, look: KINDS[key], depth: (index * 0.6180339887) % 1 })),
    );
    this.paths = d3.sort(paths, ({ depth }) => depth);
    // Across the beam they all lie at one place. The last is on top, and it is the largest vertex.
    this.markers = [...event.collisions, ...d3.sort(event.vertices, ({ size }) => size)];
    if (!this.root) return;
    this.follow();
    this.repaint(0);
  }

  scales() {
    return [this.transform.rescaleX(this.base[0]), this.transform.rescaleY(this.base[1])];
  }

  /** The place in the window of the point at `index` in some points, as two functions. */
  places() {
    return this.scales().map((scale, which) => {
      const [origin, factor, axis] = [scale(0), scale(1) - scale(0), this.axes[which]];
      return (points, index = 0) => origin + factor * points[index + axis];
    });
  }

  /** Brings everything that is cheap up to date. */
  follow() {
    const [[x, y], [across, down]] = [this.scales(), this.places()];
    this.root.select(".x.axis").call(
      d3
        .axisBottom(x)
        .ticks(this.width / 80)
        .tickSizeOuter(0),
    );
    this.root.select(".y.axis").call(
      d3
        .axisLeft(y)
        .ticks(this.height / 60)
        .tickSizeOuter(0),
    );
    this.root.selectAll(".axis").attr("font-size", 12).attr("font-family", null);
    this.root.select(".title").text(`Readout frame ${this.event.rof}, ${this.name}`);
    this.root
      .select(".layers")
      .selectAll("path")
      .data(this.layers)
      .join("path")
      .attr("d", (layer) => this.layerPath(layer, x, y))
      .attr("fill", "none")
      .attr("stroke", INK)
      .attr("stroke-opacity", 0.25);
    this.root
      .select(".vertices")
      .selectAll("path")
      .data(this.markers)
      .join("path")
      .attr("d", ({ symbol }) => d3.symbol(symbol, 70)())
      .attr("fill", ({ fill }) => fill)
      .attr("stroke", INK)
      .attr("stroke-width", 0.8)
      .attr("transform", ({ points }) => `translate(${across(points)},${down(points)})`);
    const canvas = this.window.firstChild;
    if (!canvas) return;
    const scale = this.transform.k / this.painted.transform.k;
    const [left, top] = this.transform.apply(this.painted.transform.invert(this.painted.box));
    canvas.style.transform = `translate(${left}px,${top}px) scale(${scale})`;
  }

  highlight(item) {
    if (!this.root || item === this.picked) return;
    this.picked = item;
    const [across, down] = this.places();
    const line =
      item &&
      d3.line()(d3.range(0, item.points.length, 4).map((at) => [across(item.points, at), down(item.points, at)]));
    const group = this.root.select(".picked").attr("fill", "none").attr("stroke", INK);
    group
      .selectAll("path")
      .data(
        item
          ? [
              [YELLOW, 6],
              [INK, 1.5],
            ]
          : [],
      )
      .join("path")
      .attr("d", line)
      .attr("stroke", ([colour]) => colour)
      .attr("stroke-width", ([, width]) => width);
    group
      .selectAll("circle")
      .data(item?.marks() ?? [])
      .join("circle")
      .attr("cx", (point) => across(point))
      .attr("cy", (point) => down(point))
      .attr("r", 4);
  }

  /** The vertex, or else the track or particle, that is nearest to a place in the window. */
  nearest([x, y]) {
    const [across, down] = this.places();
    const away = ({ points }) => Math.hypot(across(points) - x, down(points) - y);
    const reach = Math.min(HOVER_PIXELS, d3.min(this.markers, away) + 1);
    const vertex = this.markers.findLast((marker) => away(marker) < reach);
    let [best, least] = [null, HOVER_PIXELS ** 2];
    for (const { path } of this.paths) {
      let [x0, y0] = [across(path.points) - x, down(path.points) - y];
      for (let index = 4; index < path.points.length; index += 4) {
        const dx = across(path.points, index) - x - x0;
        const dy = down(path.points, index) - y - y0;
        const share = Math.max(0, Math.min(1, -(x0 * dx + y0 * dy) / (dx * dx + dy * dy)));
        const distance = (x0 + share * dx) ** 2 + (y0 + share * dy) ** 2;
        if (distance < least) [best, least] = [path, distance];
        x0 += dx;
        y0 += dy;
      }
    }
    return vertex ?? best;
  }

  /** What lies in `box`, in small batches of one look. Each can `trace` itself with a canvas's path methods. */
  *batches(box) {
    // The more there is in view, the finer it is drawn.
    const crowd = this.paths.length / this.transform.k;
    const opacity = Math.max(0.06, Math.min(1, (150 / crowd) ** 0.6));
    const [across, down] = this.places();
    const isInside = (x, y) => x > box[0] && x < box[2] && y > box[1] && y < box[3];

    yield* this.dots("unused", crowd, isInside);
    for (const {
      look,
      path: { points },
    } of this.paths) {
      const trace = (pen) => {
        let [x0, y0, isJoined] = [across(points), down(points), false];
        for (let index = 4; index < points.length; index += 4) {
          const [x1, y1] = [across(points, index), down(points, index)];
          const part = isInside(x0, y0) && isInside(x1, y1) ? [x0, y0, x1, y1] : clipped([x0, y0, x1, y1], box);
          if (part && !isJoined) pen.moveTo(part[0], part[1]);
          if (part) pen.lineTo(part[2], part[3]);
          [x0, y0, isJoined] = [x1, y1, part && isInside(x1, y1)];
        }
      };
      yield { look, opacity: look.needsTruth ? Math.min(1, 2 * opacity) : opacity, trace };
    }
    yield* this.dots("used", crowd, isInside);
  }

  *dots(key, crowd, isInside) {
    const [points, [across, down]] = [this.event[key], this.places()];
    const [size, opacity] = crowd > 1500 ? [1, 0.4] : crowd > 150 ? [1.8, 1] : [3, 1];
    for (let first = 0; first < points.length; first += 4 * DOTS_IN_BATCH) {
      const trace = (pen) => {
        for (let index = first; index < Math.min(first + 4 * DOTS_IN_BATCH, points.length); index += 4) {
          const [x, y] = [across(points, index), down(points, index)];
          if (isInside(x, y)) pen.rect(x - size / 2, y - size / 2, size, size);
        }
      };
      yield { look: KINDS[key], opacity, trace };
    }
  }

  /** Starts a new canvas after `delay` ms, and drops any that is half done. */
  repaint(delay) {
    clearTimeout(this.timer);
    cancelAnimationFrame(this.request);
    this.figure.ariaBusy = "true";
    this.timer = setTimeout(() => {
      const [dx, dy] = [this.width, this.height].map((length) => Math.round(OVERHANG * length));
      const [width, height, ratio] = [this.width + 2 * dx, this.height + 2 * dy, Math.min(devicePixelRatio, 2)];
      const canvas = element("canvas", { width: width * ratio, height: height * ratio });
      Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
      const pen = canvas.getContext("2d", { willReadFrequently: true });
      pen.setTransform(ratio, 0, 0, ratio, ratio * dx, ratio * dy);
      const box = [-dx, -dy, this.width + dx, this.height + dy];
      this.paint(pen, this.batches(box), { transform: this.transform, box });
    }, delay);
  }

  paint(pen, batches, painted) {
    const deadline = performance.now() + SLICE_MS;
    for (let count = 1, next = batches.next(); !next.done; count++, next = batches.next()) {
      const { look, opacity, trace } = next.value;
      pen.globalAlpha = opacity;
      if (look.isLine) {
        pen.strokeStyle = look.colour;
        pen.setLineDash(look.dash ?? []);
        pen.beginPath();
        trace(pen);
        pen.stroke();
      } else {
        pen.fillStyle = look.colour;
        trace({ rect: (x, y, width, height) => pen.fillRect(x, y, width, height) });
      }
      if (look.isLine && count % 64) continue;
      // Reading makes the browser do now, within the slice, what it would put off.
      pen.getImageData(0, 0, 1, 1);
      if (performance.now() > deadline) {
        this.request = requestAnimationFrame(() => this.paint(pen, batches, painted));
        return;
      }
    }
    this.painted = painted;
    this.window.replaceChildren(pen.canvas);
    this.follow();
    this.figure.ariaBusy = "false";
  }

  /** What is in view, as vectors, with a legend. */
  picture() {
    const shown = Object.entries(KINDS)
      .filter(([key]) => this.event[key].length)
      .map(([, look]) => look);
    const columns = Math.max(1, Math.floor(this.width / 135));
    const top = this.height + MARGIN.top + MARGIN.bottom;
    const copy = newSvg(this.outerWidth, top + 10 + 18 * Math.ceil(shown.length / columns));
    copy.node().append(this.root.node().lastChild.cloneNode(true));
    const addPath = (parent, path, { isLine, colour, dash }) =>
      parent
        .append("path")
        .attr("d", path)
        .attr("fill", isLine ? "none" : colour)
        .attr("stroke", isLine ? colour : null)
        .attr("stroke-dasharray", dash?.join(" "));
    const group = copy.select(".event");
    for (const { look, opacity, trace } of this.batches([0, 0, this.width, this.height])) {
      const pen = d3.pathRound(2);
      trace(pen);
      if (`${pen}`) addPath(group, pen, look).attr("opacity", opacity);
    }
    shown.forEach((look, index) => {
      const [x, y] = [MARGIN.left + 135 * (index % columns), top + 10 + 18 * Math.floor(index / columns)];
      addPath(copy, look.isLine ? `M${x},${y}h18` : `M${x + 7},${y - 2}h4v4h-4z`, look);
      addText(copy, look.name, { x: x + 23, y: y + 4 });
    });
    return copy.node();
  }
}
