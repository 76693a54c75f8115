// The replies of the HTTP API, as far as the dashboard reads them.

export type Value = number | boolean | string;
export type Tags = Readonly<Record<string, string>>;

export const LEVELS = ['raw', 'hour', 'day', 'month', 'year'] as const;
export type Level = (typeof LEVELS)[number];

export const LEVEL_NAMES: Readonly<Record<Level, string>> = {
  raw: 'Points',
  hour: 'Hours',
  day: 'Days',
  month: 'Months',
  year: 'Years',
};

export interface Database {
  readonly name: string;
  readonly tz: string;
  readonly series: number;
}

export interface Stretch {
  readonly level: Level;
  readonly start: string;
  readonly end: string;
}

export interface Series {
  readonly key: string;
  readonly measurement: string;
  readonly tags: Tags;
  readonly fields: readonly string[];
  readonly types: Readonly<Record<string, string>>;
  readonly attributes: Readonly<Record<string, Value>>;
}

export interface SeriesList<More = unknown> {
  readonly series: readonly (Series & More)[];
  readonly total: number;
}

export interface Extent {
  readonly start: string | null;
  readonly end: string | null;
}

export type Row = readonly [time: string, ...values: (Value | null)[]];

export interface QueryResult {
  readonly series: readonly { readonly tags: Tags; readonly values: readonly Row[] }[];
  readonly notes: readonly string[];
  readonly plan: readonly Stretch[];
  readonly summaryOnly: readonly Stretch[];
}

export interface Point {
  readonly measurement: string;
  readonly tags: Tags;
  readonly time: string;
  readonly fields: Readonly<Record<string, Value>>;
}

export interface Device {
  readonly tag: string;
  readonly value: string;
  readonly attributes: Readonly<Record<string, Value>>;
}

export interface Policy {
  readonly name: string;
  readonly measurement?: string;
  readonly where: Readonly<Record<string, string | readonly string[]>>;
  readonly keep: Readonly<Partial<Record<Level, string>>>;
  readonly archive: boolean;
}

export type Space = Readonly<Record<Level, { readonly rows: number; readonly bytes: number }>>;

export interface DryRun {
  readonly wouldExpire: { readonly bytes: number; readonly series: number; readonly levels: Space };
  readonly notes?: readonly string[];
}

export interface Retention {
  readonly bytes: number;
  readonly levels: Space;
  readonly archive: {
    readonly days: number;
    readonly firstDay: string | null;
    readonly lastDay: string | null;
    readonly pendingDays: number;
  };
  readonly restored: readonly { readonly day: string; readonly heldUntil: string }[];
}

export interface Status {
  readonly engine: { readonly pointsWritten: number };
  readonly retention: {
    readonly archiveDir: string;
    readonly lastPassAt?: string;
    readonly lastError?: string;
    readonly clockWarning?: string;
  };
}

export interface Place {
  readonly database: string;
  readonly measurement: string;
}

/** A poller, an MQTT source or a flow. */
export interface Worker {
  readonly name: string;
  readonly kind: 'poller' | 'mqtt' | 'flow';
  readonly database: string;
  readonly origin?: string;
  readonly inputs: readonly Place[];
  readonly outputs: readonly Place[];
  readonly state: string;
  readonly eventsIn: number;
  readonly eventsOut: number;
  readonly inPerSecond: number;
  readonly outPerSecond: number;
  readonly errors: number;
  readonly lagSeconds: number;
  readonly lastError: { readonly at: string; readonly message: string } | null;
}

export interface ImportReport {
  readonly format: string;
  readonly time?: { readonly columns: readonly string[]; readonly format: string; readonly tz?: string };
  readonly columns?: readonly { readonly name: string; readonly role: string; readonly type?: string }[];
  readonly databases: readonly string[];
  readonly measurements: readonly string[];
  readonly series: number;
  readonly rows: number;
  readonly first: string;
  readonly last: string;
  readonly notes: readonly string[];
  readonly preview: readonly Point[];
}
