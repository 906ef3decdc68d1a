// A map's named streets and zones: which lie at a point, and how to draw them.

import { clamp } from "./format.js";

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** The square of the distance from a point to a segment. */
function apart([x, y], [ax, ay], [bx, by]) {
  const [dx, dy] = [bx - ax, by - ay];
  const along = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return (ax + along * dx - x) ** 2 + (ay + along * dy - y) ** 2;
}

/** By the sides that a ray crosses, which also leaves out the holes. */
function encloses(rings, [x, y]) {
  let inside = false;
  for (const ring of rings) {
    for (let i = 1; i < ring.length; i++) {
      const [[ax, ay], [bx, by]] = [ring[i - 1], ring[i]];
      if (ay > y !== by > y && x < ax + ((y - ay) / (by - ay)) * (bx - ax)) inside = !inside;
    }
  }
  return inside;
}

/** Begin a path through each of these lists of points. */
export function outline(context, view, lines) {
  context.beginPath();
  for (const line of lines) {
    line.forEach(([x, y], i) => context[i ? "lineTo" : "moveTo"](view.x(x), view.y(y)));
  }
}

export const zoneTitle = ({ name }) => (/^\d+$/.test(name) ? `Zone ${name}` : name);

export class Places {
  #streetOf = [];

  constructor({ nodes }, { courses, streets, zones, origin, degree }) {
    Object.assign(this, { streets, zones, origin, degree });
    this.lines = courses.map((course) => course.map((node) => nodes[node]));
    for (const street of streets) for (const edge of street.edges) this.#streetOf[edge] = street;
  }

  linesOf(edges) {
    return edges.map((edge) => this.lines[edge]).filter(Boolean);
  }

  /** A named street within reach goes before the paths that run beside it. */
  at(point, reachM) {
    const nearest = { named: [null, reachM ** 2], other: [null, reachM ** 2] };
    this.lines.forEach((line, edge) => {
      const kind = this.#streetOf[edge] ? "named" : "other";
      for (let i = 1; i < line.length; i++) {
        const square = apart(point, line[i - 1], line[i]);
        if (square < nearest[kind][1]) nearest[kind] = [edge, square];
      }
    });
    const edge = nearest.named[0] ?? nearest.other[0];
    // Where zones overlap, a point belongs to the smallest.
    const around = this.zones.filter(({ rings }) => encloses(rings, point));
    const [zone] = around.sort((a, b) => a.size - b.size);
    return { point, edge, street: this.#streetOf[edge], zone };
  }

  /** The streets and zones whose names hold a text, whatever its case and accents. */
  named(text) {
    const holds = (name) => plain(name).includes(plain(text));
    const middle = ({ edges }) => this.lines[edges[edges.length >> 1]][0];
    return [
      ...this.streets
        .filter(({ name }) => holds(name))
        .map((street) => ({ street, point: middle(street) })),
      ...this.zones
        .filter((zone) => holds(zoneTitle(zone)))
        .map((zone) => ({ zone, point: zone.middle })),
    ];
  }

  /** Longitude and latitude, to about a metre. */
  degrees(point) {
    return point.map((metres, i) =>
      Number(((metres - this.origin[i]) / this.degree[i]).toFixed(5)),
    );
  }
}
