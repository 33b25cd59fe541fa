// Lattice geometry as SVG paths and on a canvas. Adjacent centers are at distance 1.

/** The distance from the canvas's edge to the nearest center, in lattice coordinates. */
const PADDING = 0.6;
const NO_DATA_COLOR = "#8882";

/**
 * @param {Lattice} lattice
 * @param {number} unit
 * @returns {Point[]}
 */
function getCellCorners(lattice, unit) {
  const [x, y] = lattice.centers[unit];
  return lattice.cornerOffsets.map(([dx, dy]) => [x + dx, y + dy]);
}

/**
 * Return the boundary of the union of the cells of `units`, as SVG path data.
 *
 * @param {Lattice} lattice
 * @param {number[]} units
 * @param {number} scale
 */
export function computeBoundaryPath(lattice, units, scale = 1) {
  const rowSpacing = lattice.cornerOffsets.length === 6 ? Math.sqrt(0.75) : 1;
  /** @type {Map<string, string>} */
  const edgesByMidpoint = new Map();
  for (const unit of units) {
    const corners = getCellCorners(lattice, unit);
    for (const [index, [x1, y1]] of corners.entries()) {
      const [x2, y2] = corners[(index + 1) % corners.length];
      // An interior edge occurs twice with the same midpoint, and the second removes the first.
      const midpoint = `${Math.round(2 * (x1 + x2))} ${Math.round(((y1 + y2) / rowSpacing) * 2)}`;
      const edge = `M${x1 * scale} ${y1 * scale}L${x2 * scale} ${y2 * scale}`;
      if (!edgesByMidpoint.delete(midpoint)) edgesByMidpoint.set(midpoint, edge);
    }
  }
  return [...edgesByMidpoint.values()].join("");
}

/**
 * A canvas of colored cells. They are cached offscreen, so that a new boundary is cheap to draw.
 */
export class LatticeCanvas {
  canvas = document.createElement("canvas");
  #lattice;
  #scale;
  #cellCache;

  /**
   * @param {Lattice} lattice
   * @param {number} width In pixels.
   */
  constructor(lattice, width) {
    const [latticeWidth, latticeHeight] = [0, 1].map(
      (axis) =>
        lattice.centers.reduce((maximum, center) => Math.max(maximum, center[axis]), 0) +
        2 * PADDING,
    );
    this.#lattice = lattice;
    this.#scale = width / Math.max(latticeWidth, latticeHeight / 1.5);
    this.canvas.width = width;
    this.canvas.height = Math.ceil(latticeHeight * this.#scale);
    this.#cellCache = new OffscreenCanvas(this.canvas.width, this.canvas.height);
  }

  /**
   * Draw the cached cells, and stroke `boundary` over them.
   *
   * @param {Path2D} boundary In lattice coordinates.
   */
  drawBoundary(boundary) {
    const context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    context.reset();
    context.drawImage(this.#cellCache, 0, 0);
    this.#applyTransform(context);
    Object.assign(context, { lineCap: "round", strokeStyle: "#fff", lineWidth: 6 / this.#scale });
    context.stroke(boundary);
    Object.assign(context, { strokeStyle: "#111", lineWidth: 3 / this.#scale });
    context.stroke(boundary);
  }

  /**
   * Return the unit whose center is nearest to the pointer.
   *
   * @param {MouseEvent} event
   */
  findNearestUnit(event) {
    const factor = this.canvas.width / this.canvas.clientWidth / this.#scale;
    const [x, y] = [event.offsetX * factor - PADDING, event.offsetY * factor - PADDING];
    const distances = this.#lattice.centers.map(([centerX, centerY]) =>
      Math.hypot(centerX - x, centerY - y),
    );
    return distances.reduce(
      (nearest, distance, unit) => (distance < distances[nearest] ? unit : nearest),
      0,
    );
  }

  /**
   * Replace the cached cells. `drawBoundary` displays them.
   *
   * @param {(string | null)[]} colors The color of each unit, or null where it has no data.
   */
  setColors(colors) {
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      this.#cellCache.getContext("2d")
    );
    context.reset();
    this.#applyTransform(context);
    context.lineWidth = 1 / this.#scale;
    for (const [unit, color] of colors.entries()) {
      context.fillStyle = context.strokeStyle = color ?? NO_DATA_COLOR;
      context.beginPath();
      for (const [x, y] of getCellCorners(this.#lattice, unit)) context.lineTo(x, y);
      context.closePath();
      context.fill();
      // The stroke covers the antialiasing seams between cells.
      if (color) context.stroke();
    }
  }

  /** @param {CanvasTransform} context */
  #applyTransform(context) {
    const offset = PADDING * this.#scale;
    context.setTransform(this.#scale, 0, 0, this.#scale, offset, offset);
  }
}
