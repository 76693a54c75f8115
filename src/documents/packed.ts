import type { Digest } from '../rollup/digest.ts';
import { LEVELS } from '../time/calendar.ts';
import type { Branch, Leaf, Link, SeriesDocument, Sketch } from './document.ts';
import { pack, unpack } from './envelope.ts';
import { PackedRun, writeRun } from './packed-run.ts';
import { readColumn, readPeriods, readTable, writePeriods, writeTable } from './packed-table.ts';
import { ByteReader, type ByteWriter } from './packing/bytes.ts';
import { packNumbers } from './packing/numbers.ts';

const enum Kind {
  Tombstone,
  Branch,
  Leaf,
  DamagedLeaf,
}

function repeat<T>(count: number, read: () => T): T[] {
  const items = [];
  for (let n = 0; n < count; n++) items.push(read());
  return items;
}

function writeBranch(writer: ByteWriter, { table, links }: Branch): void {
  writeTable(writer, table);
  for (const { position, usage, damaged } of links) {
    writer.varint(2 * position + Number(damaged));
    for (const number of usage) writer.varint(number);
  }
}

function readBranch(reader: ByteReader): Branch {
  const table = readTable(reader);
  const links = table.periods.map((): Link => {
    const mark = reader.varint();
    return {
      position: Math.floor(mark / 2),
      damaged: mark % 2 === 1,
      usage: repeat(2 * LEVELS.length, () => reader.varint()),
    };
  });
  return { type: 'branch', table, links };
}

function writeLeaf(writer: ByteWriter, { runs, sealed, sketches }: Leaf): void {
  writer.varint(runs.length);
  for (const run of runs) writeRun(writer, run);
  writeTable(writer, sealed);
  writePeriods(writer, sketches);
  for (const { digests, archives } of sketches) {
    writer.text(JSON.stringify(archives));
    writer.varint(digests.length);
    for (const digest of digests) {
      writer.varint(digest?.count ?? 0);
      if (!digest) continue;
      writer.varint(digest.values.length);
      packNumbers(writer, digest.values);
    }
  }
}

function readSketches(reader: ByteReader): Sketch[] {
  const readDigest = (): Digest | undefined => {
    const count = reader.varint();
    return count ? { count, values: readColumn(reader, reader.varint()) } : undefined;
  };
  return readPeriods(reader).map((period) => ({
    ...period,
    archives: JSON.parse(reader.text()) as Sketch['archives'],
    digests: repeat(reader.varint(), readDigest),
  }));
}

class PackedLeaf implements Leaf {
  readonly type = 'leaf';
  readonly runs: Leaf['runs'];
  readonly sealed: Leaf['sealed'];
  private readonly sketchesAt: number;

  constructor(
    private readonly bytes: Uint8Array,
    reader: ByteReader,
    readonly damaged: boolean,
  ) {
    this.runs = repeat(reader.varint(), () => new PackedRun(reader));
    this.sealed = readTable(reader);
    this.sketchesAt = reader.at;
  }

  /** Few queries want them, so they decode on each use. */
  get sketches(): Sketch[] {
    return readSketches(new ByteReader(this.bytes, this.sketchesAt));
  }
}

export function encodePacked({ position, content, dropped }: SeriesDocument): Uint8Array {
  return pack((writer) => {
    writer.u8(
      !content
        ? Kind.Tombstone
        : content.type === 'branch'
          ? Kind.Branch
          : content.damaged
            ? Kind.DamagedLeaf
            : Kind.Leaf,
    );
    writer.varint(position);
    writePeriods(writer, dropped);
    if (content?.type === 'branch') writeBranch(writer, content);
    else if (content) writeLeaf(writer, content);
  });
}

export function decodePacked(key: string, bytes: Uint8Array): SeriesDocument {
  const reader = unpack(key, bytes);
  const kind: Kind = reader.u8();
  const position = reader.varint();
  const dropped = readPeriods(reader);
  if (kind === Kind.Tombstone) return { position, dropped, content: undefined };
  const content = kind === Kind.Branch ? readBranch(reader) : new PackedLeaf(bytes, reader, kind === Kind.DamagedLeaf);
  return { position, dropped, content };
}
