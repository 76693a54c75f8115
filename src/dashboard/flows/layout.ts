// Places sources, measurements and flows in rows, so that points flow from the top down.
import type { Place, Worker } from '../api/types.ts';

export const NODE_WIDTH = 228;
const WORKER_HEIGHT = 88;
const PLACE_HEIGHT = 36;
const COLUMN_GAP = 24;
const ROW_GAP = 56;

export interface Node {
  /** One of these two. */
  readonly worker?: Worker;
  readonly place?: Place;
  readonly height: number;
  /** Of the top left corner. */
  x: number;
  y: number;
}

export interface Edge {
  readonly from: Node;
  readonly to: Node;
  /** The measurement whose points pass along it. */
  readonly place: Place;
  readonly worker: Worker;
  readonly isInput: boolean;
}

export interface Layout {
  readonly nodes: readonly Node[];
  readonly edges: readonly Edge[];
  readonly width: number;
  readonly height: number;
}

export const placeId = ({ database, measurement }: Place): string => JSON.stringify([database, measurement]);

function connect(workers: readonly Worker[]): { nodes: Node[]; edges: Edge[] } {
  const places = new Map<string, Node>();
  const nodeOf = (place: Place): Node => {
    if (!places.has(placeId(place))) places.set(placeId(place), { place, height: PLACE_HEIGHT, x: 0, y: 0 });
    return places.get(placeId(place))!;
  };
  const nodes = workers.map((worker): Node => ({ worker, height: WORKER_HEIGHT, x: 0, y: 0 }));
  const edges = workers.flatMap((worker, n) => [
    ...worker.inputs.map((place) => ({ from: nodeOf(place), to: nodes[n]!, place, worker, isInput: true })),
    ...worker.outputs.map((place) => ({ from: nodes[n]!, to: nodeOf(place), place, worker, isInput: false })),
  ]);
  return { nodes: [...nodes, ...places.values()], edges };
}

export function layOut(workers: readonly Worker[]): Layout {
  const { nodes, edges } = connect(workers);
  const parents = new Map(nodes.map((node): [Node, Node[]] => [node, []]));
  for (const { from, to } of edges) parents.get(to)!.push(from);
  const parentsOf = (node: Node): Node[] => parents.get(node)!;

  // Workers get the even rows and measurements the odd ones. The first guess is what ends a loop.
  const depths = new Map<Node, number>();
  const depthOf = (node: Node): number => {
    if (!depths.has(node)) {
      depths.set(node, node.worker ? 0 : 1);
      depths.set(node, Math.max(depths.get(node)!, ...parentsOf(node).map((parent) => depthOf(parent) + 1)));
    }
    return depths.get(node)!;
  };
  const used = [...new Set(nodes.map(depthOf))].sort((a, b) => a - b);
  const rows = used.map((depth) => nodes.filter((node) => depthOf(node) === depth));

  let y = 0;
  for (const row of rows) {
    // Each goes under its leftmost parent, or as near as its neighbours allow. Those without one come last.
    const wanted = (node: Node): number => Math.min(Number.MAX_VALUE, ...parentsOf(node).map(({ x }) => x));
    let free = 0;
    for (const node of row.toSorted((a, b) => wanted(a) - wanted(b))) {
      Object.assign(node, { x: parentsOf(node).length > 0 ? Math.max(free, wanted(node)) : free, y });
      free = node.x + NODE_WIDTH + COLUMN_GAP;
    }
    y += Math.max(...row.map(({ height }) => height)) + ROW_GAP;
  }
  return { nodes, edges, width: Math.max(...nodes.map(({ x }) => x)) + NODE_WIDTH, height: y - ROW_GAP };
}
