// One readout frame of `display.rs` as geometry. A point is four numbers: x, y, z and r, in cm.

/** The most that a drawn track turns between two of its points (rad). */
const MOST_TURN = 0.04;

const KINDS = {
  unused: { name: "Unused clusters", colour: "#a8a8a8" },
  used: { name: "Used clusters", colour: INK },
  tracks: { name: "Tracks", colour: BLUE, isLine: true },
  fakes: { name: "Fake tracks", colour: VERMILION, isLine: true, needsTruth: true },
  missed: { name: "Missed particles", colour: PURPLE, isLine: true, needsTruth: true, dash: [5, 3] },
  v0s: { name: "V0s", colour: GREEN, isLine: true, needsV0s: true, dash: [2, 2] },
};
const VERTEX_KINDS = {
  found: { name: "Vertex", symbol: d3.symbolStar, fill: YELLOW },
  fake: { name: "Fake vertex", symbol: d3.symbolCross, fill: VERMILION },
  missed: { name: "Missed collision", symbol: d3.symbolDiamond, fill: PURPLE },
};

const pointAt = ([x, y, z]) => [x, y, z, Math.hypot(x, y)];

/** The points along arcs of one curvature from each of `stops` to the next. */
function arcsThrough(stops, curvature) {
  const points = pointAt(stops[0]);
  d3.pairs(stops, ([x, y, z], end) => {
    const [dx, dy, dz] = [end[0] - x, end[1] - y, end[2] - z];
    const half = Math.asin(Math.max(-1, Math.min(1, 0.5 * curvature * Math.hypot(dx, dy))));
    const steps = Math.ceil((2 * Math.abs(half)) / MOST_TURN);
    for (let step = 1; step < steps; step++) {
      const share = step / steps;
      const length = Math.sin(share * half) / Math.sin(half);
      const [cos, sin] = [Math.cos((share - 1) * half), Math.sin((share - 1) * half)];
      points.push(...pointAt([x + length * (dx * cos - dy * sin), y + length * (dx * sin + dy * cos), z + share * dz]));
    }
    points.push(...pointAt(end));
  });
  return Float32Array.from(points);
}

const fixed = (value, digits) => (value === null ? "unknown" : d3.format(`.${digits}f`)(value));

function describeTrack({ row, clusters, pt, truth, fit: [eta, phi, charge, dca, z, chi2, ndf, pass] }) {
  const lines = [
    `Track ${row}, ${clusters.length} clusters${pass === null ? "" : `, pass ${pass}`}`,
    pt === null ? "p_T unknown" : `p_T ${fixed(pt, 3)} GeV/c, charge ${d3.format("+")(charge)}`,
    `η ${fixed(eta, 3)}, φ ${fixed(phi, 3)} rad`,
  ];
  if (dca !== null) lines.push(`DCA ${fixed(1e4 * dca, 0)} µm, z ${fixed(z, 4)} cm`);
  if (chi2 !== null) lines.push(`χ² / ndf ${fixed(chi2, 1)} / ${ndf}`);
  if (truth) {
    const [own, particle, species, truePt] = truth;
    const verdict = own === clusters.length ? "Pure:" : `Fake: ${own} of ${clusters.length} from`;
    lines.push(
      own ? `${verdict} particle ${particle}\n${species}, true p_T ${fixed(truePt, 3)} GeV/c` : "Fake: all noise",
    );
  }
  return lines.join("\n");
}

const describeMissed = ({ particle, species, primary, pt, direction: [eta, phi], clusters, stage }) =>
  `Missed particle ${particle}\n${primary ? "primary" : "secondary"} ${species}, ${clusters.length} layers\n` +
  `true p_T ${fixed(pt, 3)} GeV/c\nη ${fixed(eta, 3)}, φ ${fixed(phi, 3)} rad${stage ? `\nlost at: ${stage}` : ""}`;

/** A V0's straight way from its vertex to its decay point. In rz even that is a curve. */
function pathOfV0({ row, name, from, to, daughters, pt, mass, score }) {
  const along = d3.interpolateArray(from, to);
  const points = Float32Array.from(d3.range(9).flatMap((step) => pointAt(along(step / 8))));
  const describe = () =>
    `V0 ${row}, ${name}, of tracks ${daughters.join(" and ")}\nmass ${fixed(mass, 4)} GeV/c²\n` +
    `p_T ${fixed(pt, 3)} GeV/c\nradius ${fixed(Math.hypot(to[0], to[1]), 2)} cm, score ${fixed(score, 1)}`;
  return { pt, points, marks: () => [pointAt(to)], describe };
}

/** What a view zooms in on: the vertex with the most tracks, or else the middle of the tracks' inner ends. */
function focusOf(vertices, tracks) {
  const middle = (axis) => d3.median(tracks, ({ points }) => points[axis]) ?? 0;
  return d3.greatest(vertices, ({ size }) => size ?? 0)?.points ?? [0, 1, 2, 3].map(middle);
}

const describeVertex = ({ kind, row, position, size }) =>
  `${VERTEX_KINDS[kind].name} ${row}\n(${position.map((cm) => fixed(cm, 4)).join(", ")}) cm\n` +
  `${fixed(size, 0)} ${kind === "missed" ? "charged primaries" : "tracks"}`;

/** A frame's clusters and paths by the keys of `KINDS`, its vertices, and the collisions that have none. */
function eventOf(frame) {
  const position = (index) => frame.positions.slice(3 * index, 3 * index + 3).map((microns) => microns / 1e4);
  const clusters = new Float32Array(4 * frame.own);
  for (let index = 0; index < frame.own; index++) clusters.set(pointAt(position(index)), 4 * index);
  const births = new Map(frame.v0s.flatMap(({ daughters, to }) => daughters.map((row) => [row, to])));
  const pathOf = (describe) => (record) => {
    const stops = record.clusters.map(position);
    const start = births.get(record.row) ?? record.start;
    const points = arcsThrough(start ? [start, ...stops] : stops, record.curvature);
    return { pt: record.pt, points, marks: () => stops.map(pointAt), describe: () => describe(record) };
  };
  const isFake = ({ truth, clusters }) => truth && truth[0] < clusters.length;
  const markOf = (vertex) => {
    const look = { ...VERTEX_KINDS[vertex.kind], size: vertex.size };
    return { ...look, points: pointAt(vertex.position), marks: () => [], describe: () => describeVertex(vertex) };
  };
  const tracks = frame.tracks.filter((track) => !isFake(track)).map(pathOf(describeTrack));
  const vertices = frame.vertices.filter(({ kind }) => kind !== "missed").map(markOf);
  return {
    rof: frame.rof,
    used: clusters.subarray(0, 4 * frame.used),
    unused: clusters.subarray(4 * frame.used),
    tracks,
    fakes: frame.tracks.filter(isFake).map(pathOf(describeTrack)),
    missed: frame.missed.map(pathOf(describeMissed)),
    v0s: frame.v0s.map(pathOfV0),
    vertices,
    collisions: frame.vertices.filter(({ kind }) => kind === "missed").map(markOf),
    focus: focusOf(vertices, tracks),
  };
}
