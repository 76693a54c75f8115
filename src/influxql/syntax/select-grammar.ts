import { EmbeddedActionsParser, type IOrAlt, type IToken, tokenLabel, type TokenType } from 'chevrotain';
import { quote } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import type { Cast, Expression, Field, Fill, MeasurementSource, Paging, Regex, Select, Target } from './ast.ts';
import { constantOf, Patterns, textOf, zoneNameOf } from './literals.ts';
import { combine, negate } from './operators.ts';
import * as T from './tokens.ts';

const { K } = T;
const CASTS = new Set(['float', 'integer', 'string', 'boolean', 'field', 'tag']);

/** A part of `db.rp.name`; null stands for `:MEASUREMENT`. */
type Segment = string | Regex | null;

function expecting(paths: TokenType[][]): string {
  const names = paths.flatMap(([first]) => (first && first !== T.Sign ? [tokenLabel(first)] : []));
  return [...new Set(names)].join(', ');
}

function fillOf([option, reach, ...rest]: readonly Expression[]): Fill {
  const word = option?.kind === 'ref' ? option.name.toLowerCase() : undefined;
  if ((word === 'previous' || word === 'linear') && rest.length === 0) {
    if (!reach || (reach.kind === 'duration' && (reach.nanos > 0 || reach.months > 0))) return { kind: word, reach };
  } else if (option && !reach) {
    if (word === 'null' || word === 'none') return { kind: word };
    if (option.kind === 'integer' || option.kind === 'float') return { kind: 'number', value: Number(option.value) };
  }
  throw T.parseError('fill() takes null, none, a number, previous or linear, the last two with a duration if you like');
}

function qualify(segments: readonly Segment[]) {
  const [name, policy, database] = segments.toReversed();
  if (segments.length > 3 || segments.slice(0, -1).some((segment) => typeof segment !== 'string')) {
    throw T.parseError('a measurement is written as name, policy.name or database.policy.name');
  }
  return {
    database: (database as string) || undefined,
    policy: (policy as string) || undefined,
    name: name as Segment,
  };
}

/** Expressions and SELECT. Lists of alternatives are made once, as making them for each call costs more than the parse. */
export class SelectGrammar extends EmbeddedActionsParser {
  protected depth = 0;
  protected arithmeticOperators = 0;
  protected patterns = new Patterns();

  constructor() {
    super(T.VOCABULARY, {
      maxLookahead: 1,
      errorMessageProvider: {
        buildMismatchTokenMessage: ({ expected }) => tokenLabel(expected),
        buildNotAllInputParsedMessage: () => ';',
        buildNoViableAltMessage: ({ expectedPathsPerAlt, customUserDescription }) =>
          customUserDescription || expecting(expectedPathsPerAlt.flat()),
        buildEarlyExitMessage: ({ expectedIterationPaths }) => expecting(expectedIterationPaths),
      },
    });
  }

  private nest(step: 1 | -1): void {
    if (this.RECORDING_PHASE) return;
    this.depth += step;
    if (this.depth > LIMITS.nesting) throw T.parseError(`the nesting is past the limit of ${LIMITS.nesting} levels`);
  }

  protected readonly identifier = this.RULE('identifier', (): string => {
    const token = this.CONSUME(T.Identifier);
    return this.ACTION(() => textOf(token));
  });

  protected readonly regex = this.RULE('regex', (): Regex => {
    const token = this.CONSUME(T.Pattern);
    return this.ACTION(() => this.patterns.of(token));
  });

  protected readonly count = this.RULE('count', (): number => {
    const token = this.CONSUME(T.Integer);
    return this.ACTION(() => {
      const count = Number(textOf(token));
      if (count < 0) throw T.parseError(`a count cannot be ${count}: it must be >= 0`);
      return Math.min(count, Number.MAX_SAFE_INTEGER);
    });
  });

  private readonly cast = this.RULE('cast', (): Cast => {
    this.CONSUME(T.DoubleColon);
    const { image } = this.CONSUME(T.Anything);
    return this.ACTION(() => {
      if (CASTS.has(image.toLowerCase())) return image.toLowerCase() as Cast;
      throw T.parseError(`found ${quote(image)} after ::, expected ${[...CASTS].join(', ')}`);
    });
  });

  private readonly args = this.RULE('args', (): Expression[] => {
    const args: Expression[] = [];
    this.CONSUME(T.Open);
    this.nest(1);
    this.MANY_SEP({ SEP: T.Comma, DEF: () => args.push(this.SUBRULE(this.expression)) });
    this.nest(-1);
    this.CONSUME(T.Close);
    return args;
  });

  private readonly named = this.RULE('named', (): Expression => {
    const token = this.CONSUME(T.Identifier);
    let name = this.RECORDING_PHASE ? '' : textOf(token);
    const args = this.OPTION(() => this.SUBRULE(this.args));
    if (args && !this.RECORDING_PHASE) return { kind: 'call', name: name.toLowerCase(), args };
    this.MANY(() => {
      this.CONSUME(T.Dot);
      const part = this.SUBRULE(this.identifier);
      this.ACTION(() => (name += `.${part}`));
    });
    return { kind: 'ref', name, cast: this.OPTION1(() => this.SUBRULE(this.cast)) };
  });

  private readonly operands: IOrAlt<Expression>[] = [
    { ALT: () => this.SUBRULE(this.named) },
    {
      ALT: () => {
        const token = this.CONSUME(T.Constant);
        return this.ACTION(() => constantOf(token));
      },
    },
    { ALT: () => this.SUBRULE(this.regex) },
    {
      ALT: () => {
        this.CONSUME(T.Open);
        this.nest(1);
        const inner = this.SUBRULE(this.expression);
        this.nest(-1);
        this.CONSUME(T.Close);
        return inner;
      },
    },
    {
      ALT: () => {
        this.CONSUME(T.Star);
        return { kind: 'wildcard', cast: this.OPTION(() => this.SUBRULE(this.cast)) };
      },
    },
    {
      ALT: () => {
        const token = this.OR1([{ ALT: () => this.CONSUME(T.Sign) }, { ALT: () => this.CONSUME(K.DISTINCT) }]);
        this.nest(1);
        const operand = this.SUBRULE(this.operand);
        this.nest(-1);
        if (token.tokenType === K.DISTINCT) return { kind: 'call', name: 'distinct', args: [operand] };
        return token.image === '-' ? negate(operand) : operand;
      },
    },
  ];

  private readonly operand: () => Expression = this.RULE('operand', () =>
    this.OR({ DEF: this.operands, ERR_MSG: 'identifier, string, number, bool' }),
  );

  protected readonly expression: () => Expression = this.RULE('expression', () => {
    const operands = [this.SUBRULE(this.operand)];
    const operators: string[] = [];
    this.MANY(() => {
      const { image } = this.CONSUME(T.Operator);
      operators.push(image);
      operands.push(this.SUBRULE1(this.operand));
    });
    if (operators.length === 0 || this.RECORDING_PHASE) return operands[0]!;
    this.countOperators(operators);
    return combine(operands, operators);
  });

  /** The first operator after each AND or OR adds no depth to speak of, so long lists of comparisons are free. */
  private countOperators(operators: readonly string[]): void {
    let run = 0;
    for (const operator of operators) {
      run = /^[ao]/i.test(operator) ? 0 : run + 1;
      if (run > 1 && ++this.arithmeticOperators > LIMITS.influxqlOperators) {
        throw T.parseError(`the arithmetic is past the limit of ${LIMITS.influxqlOperators} operators in a statement`);
      }
    }
  }

  private readonly segmentForms: IOrAlt<Segment>[] = [
    { ALT: () => this.SUBRULE(this.identifier) },
    { ALT: () => this.SUBRULE(this.regex) },
    {
      ALT: () => {
        this.CONSUME(T.Colon);
        this.CONSUME(K.MEASUREMENT);
        return null;
      },
    },
  ];

  private readonly segment = this.RULE('segment', () => this.OR({ DEF: this.segmentForms, ERR_MSG: 'identifier' }));

  private readonly segments = this.RULE('segments', (): Segment[] => {
    const segments = [this.SUBRULE(this.segment)];
    this.MANY(() => {
      this.CONSUME(T.Dot);
      if (this.OPTION(() => this.CONSUME1(T.Dot))) segments.push('');
      segments.push(this.SUBRULE1(this.segment));
    });
    return segments;
  });

  protected readonly measurement = this.RULE('measurement', (): MeasurementSource => {
    const segments = this.SUBRULE(this.segments);
    return this.ACTION(() => {
      const { database, policy, name } = qualify(segments);
      if (name === null) throw T.parseError(':MEASUREMENT belongs after INTO');
      return { kind: 'measurement', database, policy, name };
    });
  });

  private readonly into = this.RULE('into', (): Target => {
    this.CONSUME(K.INTO);
    const segments = this.SUBRULE(this.segments);
    return this.ACTION(() => {
      const { database, policy, name } = qualify(segments);
      if (name !== null && typeof name === 'object')
        throw T.parseError('INTO takes a name or :MEASUREMENT, not a regular expression');
      return { database, policy, name: name ?? undefined };
    });
  });

  private readonly sourceForms: IOrAlt<MeasurementSource | Select>[] = [
    { ALT: () => this.SUBRULE(this.measurement) },
    {
      ALT: () => {
        this.CONSUME(T.Open);
        this.nest(1);
        const select = this.SUBRULE(this.select);
        this.nest(-1);
        this.CONSUME(T.Close);
        return select;
      },
    },
  ];

  private readonly source = this.RULE('source', () => this.OR({ DEF: this.sourceForms, ERR_MSG: 'identifier' }));

  private readonly field = this.RULE('field', (): Field => {
    const expression = this.SUBRULE(this.expression);
    const alias = this.OPTION(() => {
      this.CONSUME(K.AS);
      return this.SUBRULE(this.identifier);
    });
    return { expression, alias };
  });

  protected readonly where = this.RULE('where', (): Expression => {
    this.CONSUME(K.WHERE);
    return this.SUBRULE(this.expression);
  });

  protected readonly groupBy = this.RULE('groupBy', (): Expression[] => {
    this.CONSUME(K.GROUP);
    this.CONSUME(K.BY);
    return this.list(0, this.expression);
  });

  private readonly fill = this.RULE('fill', (): Fill => {
    this.CONSUME(K.FILL);
    const args = this.SUBRULE(this.args);
    return this.ACTION(() => fillOf(args));
  });

  protected readonly order = this.RULE('order', (): 'asc' | 'desc' => {
    this.CONSUME(K.ORDER);
    this.CONSUME(K.BY);
    const name = this.OPTION(() => this.SUBRULE(this.identifier));
    const direction = this.OPTION1((): IToken => {
      return this.OR([{ ALT: () => this.CONSUME(K.ASC) }, { ALT: () => this.CONSUME(K.DESC) }]);
    });
    return this.ACTION(() => {
      if ((name ?? (direction && 'time')) !== 'time') throw T.parseError('only ORDER BY time supported at this time');
      return direction?.tokenType === K.DESC ? 'desc' : 'asc';
    });
  });

  private readonly zone = this.RULE('zone', (): string => {
    this.CONSUME(K.TZ);
    this.CONSUME(T.Open);
    const token = this.CONSUME(T.Text);
    this.CONSUME(T.Close);
    return this.ACTION(() => zoneNameOf(token));
  });

  protected readonly select: () => Select = this.RULE('select', (): Select => {
    this.CONSUME(K.SELECT);
    const fields = this.list(0, this.field);
    const into = this.OPTION1(() => this.SUBRULE(this.into));
    this.CONSUME(K.FROM);
    const sources = this.list(1, this.source);
    const where = this.OPTION2(() => this.SUBRULE(this.where));
    const groupBy = this.OPTION3(() => this.SUBRULE(this.groupBy)) ?? [];
    const fill = this.OPTION4(() => this.SUBRULE(this.fill)) ?? { kind: 'null' };
    const order = this.OPTION5(() => this.SUBRULE(this.order));
    const { limit, offset } = this.paging(10, K.LIMIT, K.OFFSET);
    const seriesPaging = this.paging(12, K.SLIMIT, K.SOFFSET);
    const zone = this.OPTION6(() => this.SUBRULE(this.zone));
    return { kind: 'select', fields, into, sources, where, groupBy, fill, order, limit, offset, seriesPaging, zone };
  });

  /** Items between commas. `index` tells the uses within one rule apart, as Chevrotain asks. */
  protected list<Item>(index: number, rule: () => Item): Item[] {
    const items = [this.subrule(20 + index, rule as never) as Item];
    this.many(20 + index, () => {
      this.consume(20 + index, T.Comma);
      items.push(this.subrule(30 + index, rule as never) as Item);
    });
    return items;
  }

  protected paging(index: number, limit: TokenType, offset: TokenType): Paging {
    const counted = (at: number, keyword: TokenType): number | undefined =>
      this.option(at, () => {
        this.consume(at, keyword);
        return this.subrule(at, this.count);
      });
    return { limit: counted(index, limit) ?? 0, offset: counted(index + 1, offset) ?? 0 };
  }
}
