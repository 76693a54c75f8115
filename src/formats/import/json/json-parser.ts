import { Tokenizer, TokenParser, type TokenParserOptions, TokenType } from '@streamparser/json';
import { tooDeep } from '../../../model/json.ts';
import { LIMITS } from '../../../model/limits.ts';

/** An integer that a double would round is a bigint. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(text: string): number {
    const value = Number(text);
    const isRounded = text.length > 15 && text.length < 400 && /^-?\d+$/.test(text) && `${value}` !== text;
    return isRounded ? (BigInt(text) as unknown as number) : value;
  }
}

/** A streaming parser that keeps long integers whole and bounds the nesting. */
export class JsonStream {
  /** The byte at which the last token began. */
  offset = 0;
  private readonly tokenizer = new ExactTokenizer();
  private readonly parser: TokenParser;

  constructor(options: TokenParserOptions, onValue: TokenParser['onValue']) {
    this.parser = new TokenParser({ separator: '', ...options });
    this.parser.onValue = onValue;
    let depth = 0;
    this.tokenizer.onToken = (token) => {
      this.offset = token.offset;
      if (token.token === TokenType.LEFT_BRACE || token.token === TokenType.LEFT_BRACKET) depth++;
      else if (token.token === TokenType.RIGHT_BRACE || token.token === TokenType.RIGHT_BRACKET) depth--;
      if (depth > LIMITS.nesting) throw tooDeep();
      this.parser.write(token);
    };
  }

  write(bytes: Uint8Array | string): void {
    this.tokenizer.write(bytes);
  }

  end(): void {
    this.tokenizer.end();
    if (!this.parser.isEnded) this.parser.end();
  }
}

/** One whole value. The native parser is far quicker, and right unless there is a long integer. */
export function parseExactly(line: string): Json {
  // Python writes NaN bare.
  const text = line.includes('NaN')
    ? line.replace(/("(?:[^"\\]|\\.)*"?)|NaN/g, (_, string?: string) => string ?? 'null')
    : line;
  let value = JSON.parse(text) as Json;
  if (/[:,[]\s*-?\d{16}/.test(text))
    new JsonStream({ paths: ['$'] }, (parsed) => (value = parsed.value as Json)).write(text);
  return value;
}
