import { decodeDocument } from '../../documents/codec.ts';
import { type Branch, EMPTY_BRANCH, ROOT_PERIOD, type SeriesDocument } from '../../documents/document.ts';
import { periodKey } from '../../documents/keys.ts';
import { DamagedError } from '../../model/errors.ts';
import type { Stored } from '../../store/store.ts';
import type { Period } from '../../time/calendar.ts';
import type { Host } from '../host.ts';
import type { Replica } from '../replica.ts';
import { Tree, TreeNode } from './tree.ts';

/** JSON is decoded at once, and takes about this many times its text in memory. */
const JSON_FACTOR = 2;

interface Wanted {
  readonly tree: Tree;
  readonly period: Period;
  readonly parent?: { readonly node: TreeNode; readonly row: number };
}

/** A listed document is absent, or older than its row. A fold may have removed it since its parent was read. */
export class MissingChild extends Error {
  constructor(
    readonly series: number,
    readonly key: string,
    readonly parentVersion: string,
  ) {
    super(key);
  }
}

/**
 * Gives a read its documents, for as long as the checkpoint stays where it is. What is not in memory is loaded on the
 * spot from a local store; from any other it is noted, and the read runs again after `load`.
 */
export class Loader {
  readonly checkpoint: number;
  /** By key. */
  readonly wanted = new Map<string, Wanted>();
  /** The cache may let go of these while the read waits for the store. */
  private readonly held: Map<number, Tree> | undefined;

  constructor(
    private readonly host: Host,
    private readonly database: number,
    readonly replica: Replica,
  ) {
    this.checkpoint = replica.checkpoint;
    this.held = host.store.getSync ? undefined : new Map();
  }

  root(series: number): TreeNode | undefined {
    const { trees } = this.replica;
    const tree = this.held?.get(series) ?? trees.get(series) ?? new Tree(this.host.cache, trees, series);
    this.held?.set(series, tree);
    tree.wasUsed = true;
    return tree.root ?? this.want({ tree, period: ROOT_PERIOD });
  }

  child(node: TreeNode, row: number): TreeNode | undefined {
    return (
      node.children[row] ??
      this.want({ tree: node.tree, period: (node.content as Branch).table.periods[row]!, parent: { node, row } })
    );
  }

  /** `isCurrent` brings the replica up to the newest of the documents, and says whether this loader is still of use. */
  async load(isCurrent: (needsPosition: number) => Promise<boolean>): Promise<void> {
    const wanted = [...this.wanted];
    this.wanted.clear();
    const stored = await this.host.store.getMany(wanted.map(([key]) => key));
    const documents = wanted.map(([key], n) => this.decode(key, stored[n]));
    if (!(await isCurrent(documents.reduce((most, document) => Math.max(most, document?.position ?? 0), 0)))) return;
    wanted.forEach(([key, place], n) => this.install(key, place, stored[n], documents[n]));
  }

  private want(wanted: Wanted): TreeNode | undefined {
    const { store, cache } = this.host;
    const key = periodKey(this.database, wanted.tree.series, wanted.period, this.replica.calendar.zone);
    if (!store.getSync) return void this.wanted.set(key, wanted);
    cache.shrink();
    const stored = store.getSync(key);
    return this.install(key, wanted, stored, this.decode(key, stored));
  }

  private decode(key: string, stored: Stored | undefined): SeriesDocument | undefined {
    return stored && decodeDocument(key, stored.bytes, this.host.store.encoding);
  }

  private install(
    key: string,
    { tree, period, parent }: Wanted,
    stored: Stored | undefined,
    document: SeriesDocument | undefined,
  ): TreeNode {
    if (
      parent &&
      (!document?.content || document.position < (parent.node.content as Branch).links[parent.row]!.position)
    ) {
      throw new MissingChild(tree.series, key, parent.node.version);
    }
    // A series has no root only until its first fold.
    if (!stored && !this.replica.head.touches(tree.series) && this.replica.catalog.byId(tree.series))
      throw new DamagedError(key, 'it is missing');
    const bytes = (stored?.bytes.length ?? 0) * (this.host.store.encoding === 'json' ? JSON_FACTOR : 1);
    const node = new TreeNode(tree, key, stored?.version ?? '', period, document?.content ?? EMPTY_BRANCH, bytes);
    return parent ? (parent.node.children[parent.row] ??= node) : (tree.root ??= node);
  }
}
