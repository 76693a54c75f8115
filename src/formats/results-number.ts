/** The shortest text that reads back as the same bits. JavaScript prints -0 as 0; others take `-0` for an integer. */
export function numberText(value: number): string {
  return value === 0 && 1 / value < 0 ? '-0.0' : `${value}`;
}
