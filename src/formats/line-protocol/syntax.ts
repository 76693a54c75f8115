export const NEWLINE = 0x0a;
export const RETURN = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const HASH = 0x23;
export const COMMA = 0x2c;
export const MINUS = 0x2d;
export const DOT = 0x2e;
export const ZERO = 0x30;
export const EQUALS = 0x3d;
export const BACKSLASH = 0x5c;
const TAB = 0x09;

export function skipBlanks(bytes: Uint8Array, at: number): number {
  while (bytes[at] === SPACE || bytes[at] === TAB || bytes[at] === 0) at++;
  return at;
}

/** Where a line's first name starts. A byte order mark can open any line, since files get joined. */
export function skipIndent(bytes: Uint8Array, at: number): number {
  const hasMark = bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf;
  return skipBlanks(bytes, hasMark ? at + 3 : at);
}

/** The first space, newline or `other` that no backslash stands before, or the end. */
export function nameEnd(bytes: Uint8Array, at: number, other: number): number {
  for (; at < bytes.length; at++) {
    const byte = bytes[at];
    if ((byte === SPACE || byte === NEWLINE || byte === other) && (at === 0 || bytes[at - 1] !== BACKSLASH)) break;
  }
  return at;
}

/** The quote that closes a string whose text starts at `at`, or `end`. */
export function stringEnd(bytes: Uint8Array, at: number, end: number): number {
  while (at < end && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return Math.min(at, end);
}

/** The first comma, space or newline, or the end. */
export function valueEnd(bytes: Uint8Array, at: number): number {
  while (at < bytes.length && bytes[at] !== COMMA && bytes[at] !== SPACE && bytes[at] !== NEWLINE) at++;
  return at;
}

/** The newline that ends the line at `start`, good or bad, or the end of the bytes. One inside a string is data. */
export function lineEnd(bytes: Uint8Array, start: number): number {
  let at = skipIndent(bytes, start);
  if (bytes[at] !== HASH) {
    at = skipBlanks(bytes, nameEnd(bytes, at, SPACE));
    while (bytes[(at = nameEnd(bytes, at, EQUALS))] === EQUALS) {
      at = valueEnd(bytes, bytes[at + 1] === QUOTE ? stringEnd(bytes, at + 2, bytes.length) : at);
      if (bytes[at] !== COMMA) break;
      at++;
    }
  }
  while (at < bytes.length && bytes[at] !== NEWLINE) at++;
  return at;
}

/** For streaming: how many bytes of a chunk, which starts at a line's start, are whole lines. The rest awaits more. */
export function wholeLinesLength(chunk: Buffer): number {
  // Without strings and escapes, every newline ends a line.
  if (!chunk.includes(QUOTE) && !chunk.includes(BACKSLASH)) return chunk.lastIndexOf(NEWLINE) + 1;
  let length = 0;
  for (let end; (end = lineEnd(chunk, length)) < chunk.length;) length = end + 1;
  return length;
}
