export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const REGIONS = 10;

export interface Shape {
  readonly measurement?: string;
  readonly series: number;
  /** Points in each series. */
  readonly rows: number;
  readonly fields: readonly string[];
  /** Epoch milliseconds. */
  readonly start?: number;
  readonly stepMs: number;
  /** A `reading` drifts, with noise, and has two decimals; a `precise` one has all 17 digits. */
  readonly kind?: 'reading' | 'precise' | 'text';
  /** Each point lies anywhere within its step. */
  readonly isIrregular?: boolean;
  readonly isShuffled?: boolean;
}

const STATES = ['idle', 'running', 'door open', 'low battery', 'calibrating', 'fault'];

function mix(state: number, input: number): number {
  const stirred = Math.imul(state ^ input ^ (input >>> 15), 0x9e3779b1);
  const again = Math.imul(stirred ^ (stirred >>> 16), 0x85ebca6b);
  return again ^ (again >>> 13);
}

export function fieldNames(count: number): string[] {
  return Array.from({ length: count }, (_, field) => `f${field}`);
}

/** Any point can be worked out from its place and the seed, so answers are checked without keeping the data. */
export class Dataset {
  readonly measurement: string;
  readonly start: number;
  readonly end: number;
  readonly points: number;
  readonly values: number;

  constructor(
    readonly shape: Shape,
    private readonly seed: number,
  ) {
    this.measurement = shape.measurement ?? 'sensor';
    this.start = shape.start ?? Date.UTC(2021, 0, 1);
    this.end = this.start + shape.rows * shape.stepMs;
    this.points = shape.series * shape.rows;
    this.values = this.points * shape.fields.length;
  }

  tagsOf(series: number): { device: string; region: string } {
    return { device: `d${series}`, region: `r${series % REGIONS}` };
  }

  timeOf(series: number, row: number): number {
    const { stepMs, isIrregular } = this.shape;
    return this.start + row * stepMs + (isIrregular ? Math.floor(this.random(series, row, -1) * stepMs) : 0);
  }

  valueOf(series: number, row: number, field = 0): number | string {
    const noise = this.random(series, row, field);
    if (this.shape.kind === 'text')
      return `${STATES[Math.floor(noise * STATES.length)]} ${Math.floor(noise * 1e6) % 500}`;
    const level = 20 + 80 * this.random(series, -1, field);
    const value = level + 10 * Math.sin(level + row / 230) + noise * 0.2;
    return this.shape.kind === 'precise' ? value : Math.round(value * 100) / 100;
  }

  /** The time, then each field. */
  rowOf(series: number, row: number): (number | string)[] {
    return [this.timeOf(series, row), ...this.shape.fields.map((_, field) => this.valueOf(series, row, field))];
  }

  /** Points are numbered as they would arrive: every series at one step, then every series at the next. */
  placeOf(point: number): [series: number, row: number] {
    return [point % this.shape.series, Math.floor(point / this.shape.series)];
  }

  /** As `/api/v1/write` takes it. */
  jsonOf(point: number): object {
    const [series, row] = this.placeOf(point);
    const fields = Object.fromEntries(this.shape.fields.map((name, field) => [name, this.valueOf(series, row, field)]));
    return { measurement: this.measurement, tags: this.tagsOf(series), time: this.timeOf(series, row), fields };
  }

  /** Line protocol, in milliseconds. Made beforehand, so that the driver costs little while the clock runs. */
  bodies(linesEach = 5000): Buffer[] {
    const order = new Uint32Array(this.points).map((_, point) => point);
    for (let place = order.length - 1; this.shape.isShuffled && place > 0; place--) {
      const other = Math.floor(this.random(-1, place, -1) * (place + 1));
      [order[place], order[other]] = [order[other]!, order[place]!];
    }
    return Array.from({ length: Math.ceil(order.length / linesEach) }, (_, body) => {
      const points = order.subarray(body * linesEach, (body + 1) * linesEach);
      return Buffer.from(Array.from(points, (point) => this.lineOf(point)).join(''));
    });
  }

  private lineOf(point: number): string {
    const [series, row] = this.placeOf(point);
    const { device, region } = this.tagsOf(series);
    const quote = this.shape.kind === 'text' ? '"' : '';
    const fields = this.shape.fields.map(
      (name, field) => `${name}=${quote}${this.valueOf(series, row, field)}${quote}`,
    );
    return `${this.measurement},device=${device},region=${region} ${fields.join(',')} ${this.timeOf(series, row)}\n`;
  }

  /** In [0, 1). */
  private random(series: number, row: number, field: number): number {
    return (mix(mix(mix(mix(1, this.seed), series), row), field) >>> 0) / 2 ** 32;
  }
}
