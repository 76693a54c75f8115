/** Enough for any ordinary column. A longer one gets an array of its own, so that it is not held on to. */
const KEPT_LENGTH = 8192;

/** Gives a work array of at least the length asked for, with whatever its last user left in it. */
export function scratch(): (length: number) => Float64Array {
  const kept = new Float64Array(KEPT_LENGTH);
  return (length) => (length <= KEPT_LENGTH ? kept : new Float64Array(length));
}
