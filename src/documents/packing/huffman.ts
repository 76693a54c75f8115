/** Keeps the table for decoding small enough to fill for every column. */
export const MAX_CODE_BITS = 9;
export const SYMBOLS = 112;
const CODE_SPACE = 1 << MAX_CODE_BITS;

/** Leaves come first, lightest first, then the nodes that join them. */
const symbols = new Uint8Array(SYMBOLS);
const weights = new Int32Array(2 * SYMBOLS);
const parents = new Uint8Array(2 * SYMBOLS);
const depths = new Uint8Array(2 * SYMBOLS);

function sortLeaves(counts: Int32Array, end: number): number {
  let leaves = 0;
  for (let symbol = 0; symbol < end; symbol++) {
    const count = counts[symbol]!;
    if (count === 0) continue;
    let at = leaves++;
    for (; at > 0 && weights[at - 1]! > count; at--) {
      weights[at] = weights[at - 1]!;
      symbols[at] = symbols[at - 1]!;
    }
    weights[at] = count;
    symbols[at] = symbol;
  }
  return leaves;
}

/** Huffman's tree. Joined nodes come out in rising weight, so the lightest is at the head of one of two queues. */
function findDepths(leaves: number): void {
  const root = 2 * leaves - 2;
  for (let node = leaves, leaf = 0, joined = leaves; node <= root; node++) {
    weights[node] = 0;
    for (let side = 0; side < 2; side++) {
      const child = leaf < leaves && (joined === node || weights[leaf]! <= weights[joined]!) ? leaf++ : joined++;
      weights[node]! += weights[child]!;
      parents[child] = node;
    }
  }
  depths[root] = 0;
  for (let node = root - 1; node >= 0; node--) depths[node] = depths[parents[node]!]! + 1;
}

/** Cuts codes to MAX_CODE_BITS, and makes room for that by lengthening those of the rarest symbols. */
function limitDepths(leaves: number): void {
  let excess = -CODE_SPACE;
  for (let leaf = 0; leaf < leaves; leaf++) {
    depths[leaf] = Math.max(1, Math.min(depths[leaf]!, MAX_CODE_BITS));
    excess += CODE_SPACE >> depths[leaf]!;
  }
  for (let leaf = 0; excess > 0;) {
    if (depths[leaf] === MAX_CODE_BITS) leaf++;
    else excess -= CODE_SPACE >> ++depths[leaf]!;
  }
}

/** Sets the code length of each symbol below `end`: 0 for one that never occurs. */
export function chooseLengths(counts: Int32Array, end: number, lengths: Uint8Array): void {
  const leaves = sortLeaves(counts, end);
  findDepths(leaves);
  limitDepths(leaves);
  lengths.fill(0);
  for (let leaf = 0; leaf < leaves; leaf++) lengths[symbols[leaf]!] = depths[leaf]!;
}

const REVERSED = new Uint16Array(CODE_SPACE);
for (let code = 1; code < CODE_SPACE; code++) {
  REVERSED[code] = (REVERSED[code >> 1]! >> 1) | ((code & 1) << (MAX_CODE_BITS - 1));
}
const nextCodes = new Int32Array(MAX_CODE_BITS + 2);

/** Sets the canonical code of each symbol below `end`, first bit lowest, and gives the longest length. */
export function assignCodes(lengths: Uint8Array, end: number, codes: Int32Array): number {
  let longest = 0;
  nextCodes.fill(0);
  for (let symbol = 0; symbol < end; symbol++) {
    const length = lengths[symbol]!;
    if (length > 0) nextCodes[length + 1]! += CODE_SPACE >> length;
    longest = Math.max(longest, length);
  }
  for (let length = 1; length <= MAX_CODE_BITS; length++) nextCodes[length + 1]! += nextCodes[length]!;
  if (longest === 0 || longest > MAX_CODE_BITS || nextCodes[MAX_CODE_BITS + 1]! > CODE_SPACE) {
    throw new RangeError('the code lengths of a column make no code');
  }
  for (let symbol = 0; symbol < end; symbol++) {
    const length = lengths[symbol]!;
    if (length === 0) continue;
    codes[symbol] = REVERSED[nextCodes[length]!]!;
    nextCodes[length]! += CODE_SPACE >> length;
  }
  return longest;
}
