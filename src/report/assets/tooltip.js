// The page's one tooltip. It follows a mouse. After a tap it stays, until the next tap or the Escape key.

class Tooltip {
  constructor() {
    this.node = element("div", { className: "tooltip", role: "tooltip", hidden: true, onclick: () => this.hide() });
    this.onHide = null;
    const press = ({ pointerType, target }) => {
      this.node.classList.toggle("tapped", pointerType !== "mouse");
      // Hidden now, it would let this tap through to what lies below it.
      if (!this.node.contains(target)) this.hide();
    };
    document.addEventListener("pointerdown", press, true);
    document.addEventListener("keydown", ({ key }) => key === "Escape" && this.hide());
  }

  /** Calls `point` with the events that point at something on `surface`, a selection. */
  follow(surface, point) {
    surface
      .on("pointermove", (event) => event.pointerType === "mouse" && !event.buttons && point(event))
      .on("click", point)
      .on("pointerleave", (event) => event.pointerType === "mouse" && this.hide());
  }

  /** `onHide` takes away whatever marks the thing that `text` describes. */
  show(text, { clientX, clientY, type }, onHide) {
    if (onHide !== this.onHide) this.onHide?.();
    this.onHide = onHide;
    if (type === "pointermove") this.node.classList.remove("tapped");
    this.node.replaceChildren(...subscripted(text));
    Object.assign(this.node.style, { left: 0, top: 0 });
    this.node.hidden = false;
    const { clientWidth, clientHeight } = document.documentElement;
    const beside = (at, size, room) => `${Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14)}px`;
    this.node.style.left = beside(clientX, this.node.offsetWidth, clientWidth);
    this.node.style.top = beside(clientY, this.node.offsetHeight, clientHeight);
  }

  hide() {
    this.node.hidden = true;
    this.onHide?.();
    this.onHide = null;
  }
}

const tooltip = new Tooltip();
