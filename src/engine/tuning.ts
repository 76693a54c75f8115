const MIB = 2 ** 20;

/** Trade-offs of speed, memory and disk. No answer depends on them, so tests shrink them to reach rare paths. */
export const DEFAULT_TUNING = {
  /** A leaf splits past this many rows: a month at ten minutes, or an hour at one second, still fits. */
  leafRows: 4608,
  /** …or past this size when decoded, which keeps its JSON far below Couchbase's 20 MB. */
  leafBytes: 2 * MIB,
  /** A shorter run is packed again with the points that follow it, since short runs compress badly. */
  runRows: 128,
  /** A fold costs by the series that it touches, so a database with many series waits for a larger head. */
  foldBytesPerSeries: 48 * 1024,
  minFoldBytes: 16 * MIB,
  maxFoldBytes: 128 * MIB,
  /** A small head is folded after this long. The log keeps it safe meanwhile. */
  foldAfterMs: 30 * 60_000,
  /** How long a writer waits for a fold that has fallen behind before it gets 503. Telegraf gives up after 5 s. */
  writeWaitMs: 30_000,
  /** The heads of all databases together. */
  totalHeadBytes: 384 * MIB,
  /** Decoded documents, for all databases together. */
  cacheBytes: 96 * MIB,
  /** The cache grows with the number of series, since a query over all of them would otherwise always find it cold. */
  cacheBytesPerSeries: 4096,
  /** Less what the heads hold. */
  maxCacheBytes: 416 * MIB,
  /** On a shared store the log is kept this long after its fold, so that a briefly paused instance need not reload. */
  floorLagMs: 60_000,
  /** How often to catch up, and to see whether a fold is due; 0 for never. */
  upkeepMs: 1000,
  /** The pause between attempts to learn the outcome of a log write. */
  retryMs: 100,
};

export type Tuning = typeof DEFAULT_TUNING;
