const KIB = 1024;
const MIB = 1024 * KIB;

/** Every limit on what a caller may send or ask for. */
export const LIMITS = {
  /** A body is held whole while it is parsed. Counted after decompression. */
  bodyBytes: 64 * MIB,
  /** All the bodies that are held at one time. */
  bodyBytesInFlight: 256 * MIB,
  /** The URL and headers of a request; InfluxQL comes in the URL. */
  headerBytes: 256 * KIB,
  /** In a JSON body, where a list or object counts as four; validation may keep a complaint for each. */
  jsonItems: 500_000,
  /** The same for a JSON write: what a full body of the smallest points holds. */
  jsonWriteItems: 16_000_000,
  /** An import waits on disk while it is checked. Counted after decompression. */
  importBytes: 16 * 1024 * MIB,
  /** One line of line protocol, or one row of a file. */
  lineBytes: MIB,
  /** A measurement, tag key, tag value or field name; all are held in memory for every series. */
  nameBytes: KIB,
  /** One text value; a period's first and last are kept in every summary above it. */
  textBytes: 64 * KIB,
  tagsPerSeries: 256,
  /** A stored document holds all fields of its period. */
  fieldsPerSeries: 2048,
  /** The catalog of a database is held in memory. */
  seriesPerDatabase: 1_000_000,
  /** So is its register of devices. */
  devicesPerDatabase: 1_000_000,
  /** A series counts once for each set of fields that it comes with. Each takes about 2 KB while it is new. */
  seriesPerWrite: 500_000,
  /** Each has a log and a head of its own. */
  databases: 1000,
  buckets: 5_000_000,
  /** The statements of one request, which are parsed whole before any is run. */
  influxqlChars: MIB,
  /** Slices are sized by their fields, and each column takes memory for every row of one. */
  columnsPerField: 128,
  /** Four aggregates of every field of the widest series. */
  columns: 8192,
  /** A regular expression in `where`. */
  patternChars: 1000,
  /** Each may be tested on every series, or on every point. A list of values is one condition. */
  conditions: 1000,
  /** The regular expressions of one request, which are compiled in one go. Grafana's "All" of 10,000 hosts fits. */
  requestPatternChars: 200_000,
  /** `a + b + …` is walked by recursion, a level for each operator. */
  influxqlOperators: 1000,
  /** Of JSON, filters and InfluxQL expressions, which are walked by recursion. */
  nesting: 100,
  /** One summary-only period of one series comes back in one log entry. */
  restoreValues: 20_000_000,
  /** An answer that must be held whole, such as the values behind an exact percentile. */
  valuesInMemory: 50_000_000,
  queryMs: 300_000,
  concurrentRequests: 1024,
  connections: 10_000,
  /** A client that neither sends nor reads for this long is dropped. */
  stalledClientMs: 60_000,
} as const;
