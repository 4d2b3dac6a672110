// Places the nodes of a small graph, which Plotly does not do. The same graph always gets the same places.
// A node is a box with a `width` and a `height`, and gets the `x` and `y` of its centre, in pixels.

const LINK_LENGTH = 72;
const STRETCH = 1.9; // labels are wide and flat, so each part is spread sideways
const NODE_GAP = 16;
const PART_GAP = 30;
const ROUNDS = 200;

/** The steps from a node to each that it is connected with. */
function stepsFrom(start) {
  const steps = new Map([[start, 0]]);
  for (const [node, far] of steps) {
    for (const next of node.neighbours) if (!steps.has(next)) steps.set(next, far + 1);
  }
  return steps;
}

/** Stress majorization: each node moves to where its distances best match the steps along the graph. */
function spread(nodes, seed) {
  const steps = nodes.map(stepsFrom);
  nodes.forEach((node, place) => {
    const angle = (place + 1) * 2.39996 * seed;
    const radius = LINK_LENGTH * Math.sqrt(place + 1);
    Object.assign(node, { x: radius * Math.cos(angle), y: radius * Math.sin(angle) });
  });
  let stress;
  for (let round = 0; round < ROUNDS / 2; round++) {
    stress = sum(nodes.map((node, place) => settle(node, steps[place])));
  }
  return stress;
}

function settle(node, steps) {
  let [x, y, weights, stress] = [0, 0, 0, 0];
  for (const [other, far] of steps) {
    if (!far) continue;
    const distance = Math.hypot(node.x - other.x, node.y - other.y) || 1;
    const [weight, ratio] = [far ** -2, (far * LINK_LENGTH) / distance];
    x += weight * (other.x + ratio * (node.x - other.x));
    y += weight * (other.y + ratio * (node.y - other.y));
    weights += weight;
    stress += weight * (distance - far * LINK_LENGTH) ** 2;
  }
  Object.assign(node, { x: x / weights, y: y / weights });
  return stress;
}

/** Turns the nodes so that their longest direction makes this angle with the horizontal. */
function turn(nodes, wanted) {
  const [midX, midY] = ["x", "y"].map((side) => sum(nodes.map((node) => node[side])) / nodes.length);
  const offsets = nodes.map((node) => [node.x - midX, node.y - midY]);
  const longest =
    Math.atan2(2 * sum(offsets.map(([x, y]) => x * y)), sum(offsets.map(([x, y]) => x * x - y * y))) / 2;
  const [cos, sin] = [Math.cos(wanted - longest), Math.sin(wanted - longest)];
  offsets.forEach(([x, y], place) =>
    Object.assign(nodes[place], { x: x * cos - y * sin, y: x * sin + y * cos }),
  );
}

/** Pushes overlapping boxes apart, the shorter way. */
function separate(nodes) {
  for (let round = 0; round < ROUNDS; round++) {
    nodes.forEach((node, place) => {
      for (const other of nodes.slice(0, place)) {
        const across = (node.width + other.width) / 2 + NODE_GAP - Math.abs(node.x - other.x);
        const down = (node.height + other.height) / 2 + NODE_GAP - Math.abs(node.y - other.y);
        if (across <= 0 || down <= 0) continue;
        const [side, overlap] = across < down ? ["x", across] : ["y", down];
        const push = ((node[side] >= other[side] ? 1 : -1) * overlap) / 2;
        node[side] += push;
        other[side] -= push;
      }
    });
  }
}

/** Moves the nodes so that their bounding box starts at the origin, and returns it. */
function boxed(nodes) {
  const left = Math.min(...nodes.map((node) => node.x - node.width / 2));
  const top = Math.min(...nodes.map((node) => node.y - node.height / 2));
  for (const node of nodes) Object.assign(node, { x: node.x - left, y: node.y - top });
  const width = Math.max(...nodes.map((node) => node.x + node.width / 2));
  return { nodes, width, height: Math.max(...nodes.map((node) => node.y + node.height / 2)) };
}

/** Lays out one connected part, no wider than `room` if that can be done. */
function arrangePart(nodes, room) {
  const seeds = [1, 2, 3, 4, 5];
  const stresses = seeds.map((seed) => spread(nodes, seed));
  spread(nodes, seeds[stresses.indexOf(Math.min(...stresses))]);
  turn(nodes, nodes.length <= 4 ? Math.PI / 2 : 0);
  const natural = boxed(nodes).width;
  const widest = Math.max(...nodes.map((node) => node.width));
  for (const node of nodes) {
    node.x *= Math.min(STRETCH, (room - widest) / natural);
    node.y *= nodes.length <= 4 ? 0.75 : 0.85;
  }
  separate(nodes);
  return boxed(nodes);
}

/** Sets the parts in rows, the tallest first, and returns the size of the whole. */
function arrange(nodes, room) {
  const parts = [];
  const placed = new Set();
  for (const node of nodes) {
    if (placed.has(node)) continue;
    const connected = [...stepsFrom(node).keys()];
    connected.forEach((each) => placed.add(each));
    parts.push(arrangePart(connected, room));
  }
  const width = Math.max(room, ...parts.map((part) => part.width));
  const taken = (row) => sum(row.map((part) => part.width));
  const rows = [];
  for (const part of parts.sort((one, other) => other.height - one.height)) {
    const row = rows.find((each) => taken(each) + PART_GAP * each.length + part.width <= width);
    if (row) row.push(part);
    else rows.push([part]);
  }
  let top = PART_GAP / 2;
  for (const row of rows) {
    const gap = (width - taken(row)) / row.length;
    let left = gap / 2;
    for (const part of row) {
      const down = top + (row[0].height - part.height) / 2;
      for (const node of part.nodes) Object.assign(node, { x: node.x + left, y: node.y + down });
      left += part.width + gap;
    }
    top += row[0].height + PART_GAP;
  }
  return { width, height: top - PART_GAP / 2 };
}
