/** Every power of ten that a double holds exactly. A whole number below 2^53 over one of them is correctly rounded. */
export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
