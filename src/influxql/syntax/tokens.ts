import { createToken, type IToken, Lexer, type TokenType } from 'chevrotain';
import { InputError } from '../../model/errors.ts';

// prettier-ignore
const KEYWORDS = [
  'ALTER', 'AND', 'AS', 'ASC', 'BEGIN', 'BY', 'CARDINALITY', 'CONTINUOUS', 'CREATE', 'DATABASE', 'DATABASES', 'DEFAULT',
  'DELETE', 'DESC', 'DISTINCT', 'DROP', 'DURATION', 'END', 'EVERY', 'EXACT', 'FALSE', 'FIELD', 'FILL', 'FOR', 'FROM',
  'GROUP', 'IN', 'INF', 'INTO', 'KEY', 'KEYS', 'LIMIT', 'MEASUREMENT', 'MEASUREMENTS', 'NAME', 'OFFSET', 'ON', 'OR',
  'ORDER', 'POLICIES', 'POLICY', 'QUERIES', 'QUERY', 'REPLICATION', 'RESAMPLE', 'RETENTION', 'SELECT', 'SERIES', 'SHARD',
  'SHOW', 'SLIMIT', 'SOFFSET', 'TAG', 'TRUE', 'TZ', 'VALUES', 'WHERE', 'WITH',
] as const;
type Keyword = (typeof KEYWORDS)[number];

/** Usable as names without quotes. InfluxDB reserves NAME, but it is the commonest attribute of a device. */
const SOFT_KEYWORDS = new Set<Keyword>(['FILL', 'TZ', 'NAME']);

const category = (label: string, categories: TokenType[] = []): TokenType =>
  createToken({ name: `<${label}>`, label, pattern: Lexer.NA, categories });

/** Every token but the semicolon, so that the rest of an unsupported statement can be skipped. */
export const Anything = category('anything');
export const Identifier = category('identifier', [Anything]);
export const Operator = category('operator', [Anything]);
export const Constant = category('string, number, bool', [Anything]);

function categoryOf(keyword: Keyword): TokenType {
  if (SOFT_KEYWORDS.has(keyword)) return Identifier;
  if (keyword === 'AND' || keyword === 'OR') return Operator;
  return keyword === 'TRUE' || keyword === 'FALSE' ? Constant : Anything;
}

export const K = Object.fromEntries(KEYWORDS.map((word) => [word, category(word, [categoryOf(word)])])) as Record<
  Keyword,
  TokenType
>;

const token = (label: string, pattern: RegExp | string, parent = Anything): TokenType =>
  createToken({ name: `<${label}>`, label, pattern, categories: [parent] });

export const Word = token('word', /[A-Za-z_]\w*/, Identifier);
export const QuotedName = token('quoted name', /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/, Identifier);
export const Text = token('string', /'[^'\\\n]*(?:\\.[^'\\\n]*)*'/, Constant);
export const Float = token('number', /(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+/, Constant);
export const Duration = token('duration', /\d+[a-zA-Zµ][a-zA-Zµ\d]*/, Constant);
export const Integer = token('integer', /\d+/, Constant);
export const Parameter = token('parameter', /\$(?:\w+|"[^"\n]*")/);
export const Open = token('(', '(');
export const Close = token(')', ')');
export const Comma = token(',', ',');
export const Dot = token('.', '.');
export const DoubleColon = token('::', '::');
export const Colon = token(':', ':');
export const Semicolon = createToken({ name: ';', pattern: ';' });
export const Matches = token('=~', /[=!]~/, Operator);
export const Equals = token('=', /=|!=|<>/, Operator);
export const Star = token('*', '*', Operator);
export const Sign = token('sign', /[-+]/, Operator);
const OtherOperator = token('other operator', /[<>]=?|[/%&|^]/, Operator);

const REGEX = /\/[^/\\\n]*(?:\\.[^/\\\n]*)*\//y;
const BEFORE_REGEX = new Set([Matches, Equals, Open, Comma, Dot]);

/** A slash opens a regular expression only where no operand has just ended. */
function matchRegex(text: string, offset: number, tokens: IToken[]): RegExpExecArray | null {
  const before = tokens.at(-1);
  if (!before || !(BEFORE_REGEX.has(before.tokenType) || /^(select|from|by)$/i.test(before.image))) return null;
  REGEX.lastIndex = offset;
  return REGEX.exec(text);
}

export const Pattern = createToken({
  name: '<regex>',
  label: 'regex',
  pattern: matchRegex,
  line_breaks: false,
  start_chars_hint: ['/'],
  categories: [Anything],
});

const Space = createToken({ name: 'space', pattern: /[ \t\r\n]+/, group: Lexer.SKIPPED });
const Comment = createToken({ name: 'comment', pattern: /--[^\n]*|\/\*[^]*?\*\//, group: Lexer.SKIPPED });
/** Swallows the rest, which would otherwise be searched for an end once for each opening. */
const OpenComment = createToken({ name: 'open comment', pattern: /\/\*[^]*/ });

// prettier-ignore
const LEXED = [
  Space, Comment, OpenComment, Word, QuotedName, Text, Float, Duration, Integer, Parameter, Open, Close, Comma, Dot,
  DoubleColon, Colon, Semicolon, Matches, Equals, Star, Sign, Pattern, OtherOperator,
];
export const VOCABULARY = [...LEXED, ...Object.values(K), Anything, Identifier, Operator, Constant];

export function parseError(cause: string): InputError {
  return new InputError('bad_influxql', `error parsing query: ${cause}`);
}

export function unexpected(text: string, offset: number, found: string, expected: string): InputError {
  const lines = text.slice(0, offset).split('\n');
  const place = `line ${lines.length}, char ${lines.at(-1)!.length + 1}`;
  return parseError(`found ${found.slice(0, 100)}, expected ${expected} at ${place}`);
}

export function retype(found: IToken, type: TokenType): void {
  found.tokenType = type;
  found.tokenTypeIdx = type.tokenTypeIdx!;
}

const keywords = new Map<string, TokenType>(Object.entries(K));
let lexer: Lexer | undefined;

/** Keywords are told from names by one look-up, which is quicker than a pattern for each. */
export function tokenize(text: string): IToken[] {
  lexer ??= new Lexer(LEXED, { positionTracking: 'onlyOffset', recoveryEnabled: false });
  const { tokens, errors } = lexer.tokenize(text);
  if (errors.length > 0) {
    const { offset } = errors[0]!;
    const found = String.fromCodePoint(text.codePointAt(offset)!);
    throw unexpected(
      text,
      offset,
      found,
      `'"`.includes(found) ? 'a closing quote' : 'identifier, string, number, bool',
    );
  }
  for (const found of tokens) {
    const keyword = found.tokenType === Word && keywords.get(found.image.toUpperCase());
    if (keyword) retype(found, keyword);
  }
  return tokens;
}
