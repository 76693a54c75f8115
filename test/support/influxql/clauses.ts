import { END_MS, HOUR_MS, type Schema, SCHEMAS, START_MS, TEXTS } from './data.ts';
import type { Random } from '../random.ts';

/** Random clauses about one measurement. */
export class Clauses {
  readonly schema: Schema;
  readonly tags: string[];
  readonly numbers: string[];
  readonly fields: string[];

  constructor(readonly random: Random) {
    const schema = (this.schema = random.pick([...SCHEMAS, SCHEMAS[0]!]));
    this.tags = Object.keys(schema.series[0]!);
    this.numbers = [...schema.floats, ...schema.integers];
    this.fields = [...this.numbers, ...schema.strings, ...schema.booleans];
  }

  name(name: string, cast = '') {
    const written = /^\w+$/.test(name) && this.random.chance(0.6) ? name : `"${name}"`;
    return written + this.random.maybe(cast ? 0.1 : 0, () => `::${cast}`);
  }

  number() {
    return this.name(this.random.pick(this.numbers), 'field');
  }

  float() {
    return this.name(this.random.pick(this.schema.floats));
  }

  field() {
    return this.random.chance(0.03) ? 'missing' : this.name(this.random.pick(this.fields), 'field');
  }

  tag() {
    return this.name(this.random.pick(this.tags), 'tag');
  }

  from() {
    return this.random.pick(['', '', '', 'autogen.', 'random..', '"random"."autogen".']) + this.name(this.schema.name);
  }

  instant(ms: number) {
    const iso = new Date(ms).toISOString();
    return this.random.pick([
      `'${iso}'`,
      `${ms}ms`,
      `${ms}000000`,
      `'${new Date(ms + 2 * HOUR_MS).toISOString().replace('Z', '+02:00')}'`,
      `'${new Date(ms + 1.5 * HOUR_MS).toISOString()}' - 1h30m`,
      `${ms - 24 * HOUR_MS}ms + 1d`,
    ]);
  }

  /** A lower and an upper bound, often on whole hours, where points and buckets lie too. */
  bounds() {
    const { random } = this;
    const grain = random.pick([HOUR_MS, HOUR_MS, 24 * HOUR_MS, 60_000, 1]);
    const at = (ms: number) => Math.floor(ms / grain) * grain;
    const start = at(random.between(START_MS - 20 * HOUR_MS, END_MS - 20 * HOUR_MS));
    const end = at(start + random.between(24, 90) * HOUR_MS);
    return [
      random.chance(0.9) ? `time ${random.pick(['>=', '>=', '>'])} ${this.instant(start)}` : `${start}ms <= time`,
      `time ${random.pick(['<', '<', '<='])} ${this.instant(end)}`,
    ];
  }

  tagCondition(): string {
    const { random } = this;
    const tag = random.pick(this.tags);
    const value = () => random.pick(this.schema.series)[tag] ?? '';
    const key = this.name(tag, 'tag');
    const pattern = () =>
      random.pick([`^(${value()}|${value()})$`, `(?i)${value().toUpperCase()}`, '.+', '.*', '^$', 'a', '[0b]']);
    return random.pick([
      () => `${key} = '${value()}'`,
      () => `${key} ${random.pick(['!=', '<>'])} '${value()}'`,
      () => `${key} ${random.pick(['=~', '=~', '!~'])} /${pattern() || 'x'}/`,
      () => `(${this.tagCondition()} ${random.pick(['OR', 'or', 'AND'])} ${this.tagCondition()})`,
    ])();
  }

  fieldCondition(): string {
    const { random, schema } = this;
    const compare = () => random.pick(['<', '<=', '>', '>=', '!=', '>', '<']);
    return random.pick([
      () => `${this.number()} ${compare()} ${random.between(-2, 30)}`,
      () => `${this.number()} ${compare()} ${random.between(0, 300) / 10}`,
      () => `${this.number()} ${compare()} ${this.number()}`,
      () => `${this.number()} ${random.pick(['+', '-', '*', '/'])} ${random.between(1, 4)} ${compare()} 12`,
      () => `abs(${this.number()}) ${compare()} 8`,
      () =>
        `(${this.fieldCondition()} ${random.pick(['OR', 'AND'])} ${random.chance(0.5) ? this.tagCondition() : this.fieldCondition()})`,
      ...schema.integers.map((name) => () => `${name} % 2 = ${random.between(0, 1)}`),
      ...schema.strings.map((name) => () => `${name} ${random.pick(['=', '!='])} '${random.pick(TEXTS)}'`),
      ...schema.strings.map(
        (name) => () => `${name} ${random.pick(['=~', '!~'])} /${random.pick(['^[ib]', 'o', 'hi"$'])}/`,
      ),
      ...schema.booleans.map((name) => () => `${name} ${random.pick(['=', '!='])} ${random.pick(['true', 'false'])}`),
    ])();
  }

  where(bounds: readonly string[], { fields = 0.2, tags = 0.35 } = {}) {
    const terms = [
      this.random.maybe(tags, () => this.tagCondition()),
      ...bounds,
      this.random.maybe(fields, () => this.fieldCondition()),
    ].filter(Boolean);
    return terms.length > 0 ? ` WHERE ${terms.join(this.random.pick([' AND ', ' and ']))}` : '';
  }

  /** None, either or both. */
  someBounds() {
    return this.bounds().filter(() => this.random.chance(0.6));
  }

  /** With `apart`, series that share their times never share a group. */
  groupTags(apart = false) {
    if (apart && this.schema.sharesTimes) return this.random.pick([['*'], this.tags]);
    if (this.random.chance(0.4)) return [];
    if (this.random.chance(0.25)) return [this.random.pick(['*', '*', '/o/', 'absent'])];
    return this.random.some(this.tags, 2).map((tag) => this.name(tag, 'tag'));
  }

  groupBy(dimensions: readonly string[]) {
    return dimensions.length > 0 ? ` GROUP BY ${dimensions.join(', ')}` : '';
  }

  interval() {
    const length = this.random.pick(['1h', '2h', '3h', '6h', '7h', '12h', '1d', '2d', '1w', '90m', '45m']);
    return `time(${length}${this.random.maybe(0.15, () => `, ${this.random.pick(['1h', '-2h', '20m', '4d'])}`)})`;
  }

  paging(share = 0.3) {
    const { random } = this;
    return random.maybe(
      share,
      () => ` LIMIT ${random.between(3, 12)}${random.maybe(0.4, () => ` OFFSET ${random.between(0, 5)}`)}`,
    );
  }

  order() {
    return this.random.pick(['', '', '', '', ' ORDER BY time DESC', ' ORDER BY time ASC']);
  }

  zone(share = 0.1) {
    return this.random.maybe(
      share,
      () => ` tz('${this.random.pick(['Europe/Prague', 'Asia/Kolkata', 'America/New_York', 'UTC'])}')`,
    );
  }

  arithmetic(operand: () => string): string {
    const { random } = this;
    const constant = () => random.pick(['2', '7', '0.5', '1000', '-3', '1.8']);
    return random.pick([
      () => `${operand()} ${random.pick(['+', '-', '*', '/'])} ${constant()}`,
      () => `${constant()} ${random.pick(['+', '-', '*'])} ${operand()}`,
      () => `${operand()} ${random.pick(['+', '-', '*'])} ${operand()}`,
      () => `(${operand()} + ${constant()}) * ${constant()} - ${operand()} / 4`,
      () => `-${operand()}`,
      () => `${random.pick(['sin', 'cos', 'atan'])}(${operand()})`,
      () => `pow(${operand()}, 2)`,
    ])();
  }

  aliased(expressions: readonly string[]) {
    return expressions.map((text, n) => text + this.random.maybe(0.2, () => ` AS "as ${n}"`)).join(', ');
  }
}
