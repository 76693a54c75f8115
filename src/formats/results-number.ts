/** The shortest text that reads back as the same bits. JavaScript prints -0 as `0`, and others read `-0` as an integer. */
export function numberText(value: number): string {
  return value === 0 && 1 / value < 0 ? '-0.0' : `${value}`;
}
