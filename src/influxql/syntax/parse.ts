import { EOF, type IOrAlt, type IToken, type TokenType } from 'chevrotain';
import { LIMITS } from '../../model/limits.ts';
import { DAY } from '../../time/units.ts';
import type { MeasurementSource, PolicyOptions, SchemaSubject, ShowSchema, Statement } from './ast.ts';
import { bindParameters, durationOf, Patterns, textOf } from './literals.ts';
import { SelectGrammar } from './select-grammar.ts';
import * as T from './tokens.ts';

const { K } = T;

/** How the statements begin that InfluxDB has and Varve has not. */
const UNSUPPORTED =
  /^(EXPLAIN|GRANT|REVOKE|KILL QUERY|SET PASSWORD|(CREATE|DROP) (USER|SUBSCRIPTION)|DROP SHARD|SHOW (USERS|GRANTS|QUERIES|SHARDS|SHARD GROUPS|STATS|DIAGNOSTICS|SUBSCRIPTIONS))\b/;
/** The longest that a month and a year can be, so that DURATION 1y never keeps less than a year. */
const [MONTH_NANOS, YEAR_NANOS] = [BigInt(31 * DAY) * 1000n, BigInt(366 * DAY) * 1000n];

class Grammar extends SelectGrammar {
  private text = '';

  constructor() {
    super();
    this.performSelfAnalysis();
  }

  parse(text: string, tokens: IToken[]): Statement[] {
    this.text = text;
    this.input = tokens;
    this.depth = 0;
    this.patterns = new Patterns();
    const statements = this.statements();
    const [error] = this.errors;
    if (!error) return statements;
    const atEnd = error.token.tokenType === EOF;
    const offset = atEnd ? text.length : error.token.startOffset;
    throw T.unexpected(text, offset, atEnd ? 'EOF' : error.token.image, error.message);
  }

  /** Takes a run of keywords. `index` tells the uses within one rule apart. */
  private words(index: number, ...keywords: TokenType[]): void {
    for (const keyword of keywords) this.consume(index, keyword);
  }

  /** An alternative that starts with some keywords. */
  private after<const Result>(index: number, keywords: TokenType[], rest: () => Result): IOrAlt<Result> {
    return {
      ALT: () => {
        this.words(index, ...keywords);
        return rest();
      },
    };
  }

  private readonly on = this.RULE('on', (): string => {
    this.CONSUME(K.ON);
    return this.SUBRULE(this.identifier);
  });

  private readonly from = this.RULE('from', (): MeasurementSource[] => {
    this.CONSUME(K.FROM);
    return this.list(0, this.measurement);
  });

  private readonly duration = this.RULE('duration', (): bigint => {
    const token = this.OR([{ ALT: () => this.CONSUME(T.Duration) }, { ALT: () => this.CONSUME(K.INF) }]);
    return this.ACTION(() => {
      if (token.tokenType === K.INF) return 0n;
      const { nanos, months } = durationOf(textOf(token));
      return nanos + BigInt(Math.floor(months / 12)) * YEAR_NANOS + BigInt(months % 12) * MONTH_NANOS;
    });
  });

  private readonly policyOptions = this.RULE('policyOptions', (): PolicyOptions => {
    const options: PolicyOptions = {};
    this.AT_LEAST_ONE(() =>
      this.OR([
        this.after(0, [K.DURATION], () => (options.duration = this.SUBRULE(this.duration))),
        this.after(1, [K.REPLICATION], () => (options.replication = this.SUBRULE(this.count))),
        this.after(2, [K.SHARD, K.DURATION], () => (options.shardDuration = this.SUBRULE1(this.duration))),
        this.after(3, [K.NAME], () => (options.name = this.SUBRULE(this.identifier))),
        this.after(4, [K.DEFAULT], () => (options.isDefault = true)),
      ]),
    );
    return options;
  });

  private readonly policy = this.RULE('policy', () => {
    this.words(0, K.RETENTION, K.POLICY);
    return { name: this.SUBRULE(this.identifier), database: this.SUBRULE(this.on) };
  });

  private readonly continuousQuery = this.RULE('continuousQuery', () => {
    this.words(0, K.CONTINUOUS, K.QUERY);
    return { name: this.SUBRULE(this.identifier), database: this.SUBRULE(this.on) };
  });

  /** Flows follow every change of their input, so the schedule is read and not needed. */
  private readonly resample = this.RULE('resample', (): void => {
    this.CONSUME(K.RESAMPLE);
    this.AT_LEAST_ONE(() => {
      this.OR([{ ALT: () => this.CONSUME(K.EVERY) }, { ALT: () => this.CONSUME(K.FOR) }]);
      this.SUBRULE(this.duration);
    });
  });

  private readonly create = this.RULE('create', (): Statement => {
    const { startOffset } = this.CONSUME(K.CREATE);
    return this.OR([
      this.after(0, [K.DATABASE], () => ({
        kind: 'create database' as const,
        name: this.SUBRULE(this.identifier),
        options: this.OPTION(this.after(0, [K.WITH], () => this.SUBRULE(this.policyOptions)).ALT),
      })),
      {
        ALT: () => ({
          kind: 'create policy' as const,
          ...this.SUBRULE(this.policy),
          options: this.SUBRULE1(this.policyOptions),
        }),
      },
      {
        ALT: () => {
          const named = this.SUBRULE(this.continuousQuery);
          this.OPTION1(() => this.SUBRULE(this.resample));
          this.CONSUME(K.BEGIN);
          const select = this.SUBRULE(this.select);
          const end = this.CONSUME(K.END);
          const text = this.text.slice(startOffset, end.startOffset + end.image.length);
          return { kind: 'create continuous query' as const, ...named, select, text };
        },
      },
    ]);
  });

  private readonly removed = this.RULE('removed', () => {
    const sources = this.OPTION(() => this.SUBRULE(this.from));
    const where = this.OPTION1(() => this.SUBRULE(this.where));
    if (!sources && !where) this.ACTION(() => this.fail('FROM, WHERE'));
    return { sources: sources ?? [], where };
  });

  private fail(expected: string): never {
    const { image, startOffset } = this.LA(1);
    throw T.unexpected(this.text, image ? startOffset : this.text.length, image || 'EOF', expected);
  }

  private readonly drop = this.RULE('drop', (): Statement => {
    this.CONSUME(K.DROP);
    return this.OR([
      this.after(0, [K.DATABASE], () => ({ kind: 'drop database' as const, name: this.SUBRULE(this.identifier) })),
      this.after(0, [K.SERIES], () => ({ kind: 'drop series' as const, ...this.SUBRULE(this.removed) })),
      this.after(0, [K.MEASUREMENT], () => ({
        kind: 'drop measurement' as const,
        sources: [
          {
            kind: 'measurement' as const,
            database: undefined,
            policy: undefined,
            name: this.SUBRULE1(this.identifier),
          },
        ],
        where: undefined,
      })),
      { ALT: () => ({ kind: 'drop policy' as const, ...this.SUBRULE(this.policy) }) },
      { ALT: () => ({ kind: 'drop continuous query' as const, ...this.SUBRULE(this.continuousQuery) }) },
    ]);
  });

  private readonly withKey = this.RULE('withKey', (): ShowSchema['keys'] => {
    this.words(0, K.WITH, K.KEY);
    const negated = this.RECORDING_PHASE ? false : /^[!<]/.test(this.LA(1).image);
    const among = this.OR([
      this.after(0, [K.IN, T.Open], () => {
        const names = this.list(0, this.identifier);
        this.CONSUME(T.Close);
        return names;
      }),
      this.after(0, [T.Equals], () => [this.SUBRULE(this.identifier)]),
      this.after(0, [T.Matches], () => this.SUBRULE(this.regex)),
    ]);
    return { among, negated };
  });

  private readonly withMeasurement = this.RULE('withMeasurement', (): MeasurementSource[] => {
    this.words(0, K.WITH, K.MEASUREMENT);
    if (!this.RECORDING_PHASE && !this.LA(1).image.startsWith('=')) this.fail('=, =~');
    this.CONSUME(T.Operator);
    return [this.SUBRULE(this.measurement)];
  });

  private readonly subject = this.RULE('subject', () => {
    const subject = (index: number, keywords: TokenType[], name: SchemaSubject, counted = false) =>
      this.after(index, keywords, () => ({ name, counted }));
    return this.OR([
      subject(0, [K.MEASUREMENTS], 'measurements'),
      subject(0, [K.MEASUREMENT], 'measurements', true),
      subject(0, [K.SERIES], 'series'),
      this.after(0, [K.FIELD], () =>
        this.OR1([subject(1, [K.KEYS], 'field keys'), subject(1, [K.KEY], 'field keys', true)]),
      ),
      this.after(0, [K.TAG], () =>
        this.OR2([
          subject(2, [K.KEYS], 'tag keys'),
          subject(2, [K.KEY], 'tag keys', true),
          subject(2, [K.VALUES], 'tag values'),
        ]),
      ),
    ]);
  });

  private readonly showSchema = this.RULE('showSchema', (): ShowSchema => {
    const { name: subject, counted } = this.SUBRULE(this.subject);
    const exact = this.OPTION(() => this.CONSUME(K.EXACT));
    const cardinality = this.OPTION1(() => this.CONSUME(K.CARDINALITY)) && (exact ? 'exact' : 'estimated');
    if ((counted || exact) && !cardinality) this.ACTION(() => this.fail('CARDINALITY'));
    const database = this.OPTION2(() => this.SUBRULE(this.on));
    const named = this.OPTION3({
      GATE: () => subject === 'measurements',
      DEF: () => this.SUBRULE(this.withMeasurement),
    });
    const sources = this.OPTION4(() => this.SUBRULE(this.from)) ?? named ?? [];
    const keys = this.OPTION5({ GATE: () => subject.startsWith('tag'), DEF: () => this.SUBRULE(this.withKey) });
    if (subject === 'tag values' && !keys) this.fail('WITH');
    const where = this.OPTION6(() => this.SUBRULE(this.where));
    const groupBy = this.OPTION7({ GATE: () => Boolean(cardinality), DEF: () => this.SUBRULE(this.groupBy) }) ?? [];
    const paging = this.paging(10, K.LIMIT, K.OFFSET);
    const seriesPaging = this.paging(12, K.SLIMIT, K.SOFFSET);
    return {
      kind: 'show schema',
      subject,
      cardinality,
      database,
      sources,
      keys,
      where,
      groupBy,
      ...paging,
      seriesPaging,
    };
  });

  private readonly show = this.RULE('show', (): Statement => {
    this.CONSUME(K.SHOW);
    return this.OR([
      this.after(0, [K.CONTINUOUS, K.QUERIES], () => ({ kind: 'show continuous queries' })),
      this.after(0, [K.DATABASES], () => ({ kind: 'show databases' })),
      this.after(0, [K.RETENTION, K.POLICIES], () => ({
        kind: 'show policies',
        database: this.OPTION(() => this.SUBRULE(this.on)),
      })),
      { ALT: () => this.SUBRULE(this.showSchema) },
    ]);
  });

  private unsupportedName(): string | undefined {
    return UNSUPPORTED.exec([1, 2, 3].map((n) => this.LA(n).image.toUpperCase()).join(' '))?.[0];
  }

  private readonly statementForms: IOrAlt<Statement>[] = [
    { ALT: () => this.SUBRULE(this.select) },
    {
      GATE: () => this.unsupportedName() !== undefined,
      IGNORE_AMBIGUITIES: true,
      ALT: () => {
        const name = this.ACTION(() => this.unsupportedName()!);
        this.AT_LEAST_ONE(() => this.CONSUME(T.Anything));
        return { kind: 'unsupported', name };
      },
    },
    this.after(0, [K.DELETE], () => ({ kind: 'delete', ...this.SUBRULE(this.removed) })),
    { ALT: () => this.SUBRULE(this.show) },
    { ALT: () => this.SUBRULE(this.create) },
    { ALT: () => this.SUBRULE(this.drop) },
    this.after(0, [K.ALTER], () => ({
      kind: 'alter policy',
      ...this.SUBRULE(this.policy),
      options: this.SUBRULE(this.policyOptions),
    })),
  ];

  private readonly statement = this.RULE('statement', (): Statement => {
    this.arithmeticOperators = 0;
    return this.OR({ DEF: this.statementForms, ERR_MSG: 'SELECT, DELETE, SHOW, CREATE, DROP, ALTER' });
  });

  private readonly statements = this.RULE('statements', (): Statement[] => {
    const statements: Statement[] = [];
    this.OPTION(() => statements.push(this.SUBRULE(this.statement)));
    this.MANY(() => {
      this.CONSUME(T.Semicolon);
      this.OPTION1(() => statements.push(this.SUBRULE1(this.statement)));
    });
    return statements;
  });
}

let grammar: Grammar | undefined;

/** Reads statements between semicolons, with `parameters` bound to each `$name`. */
export function parseStatements(text: string, parameters: Readonly<Record<string, unknown>> = {}): Statement[] {
  if (text.length > LIMITS.influxqlChars) {
    throw T.parseError(`the text is past the limit of ${LIMITS.influxqlChars} characters; send it in parts`);
  }
  grammar ??= new Grammar();
  const tokens = T.tokenize(text);
  bindParameters(tokens, parameters);
  return grammar.parse(text, tokens);
}
