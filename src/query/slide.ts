/** Merges items into numbered slots. Merging must not depend on order. */
export interface Merger {
  clear(slot: number): void;
  addItem(slot: number, item: number): void;
  addSlot(slot: number, other: number): void;
}

/** The slot that holds a window's result. `slide` needs `SPARE_SLOTS` more than there are items. */
export const RESULT = 0;
const BACK = 1;
export const SPARE_SLOTS = 2;

/**
 * Gives a function that merges the items `from` to `to` into the slot `RESULT`. While both move forward it costs a
 * constant on average, and nothing is ever subtracted, so a huge value leaves no trace once it is out of the window.
 * The window is a front part, whose every suffix is merged ahead, and a back part, merged as it grows.
 */
export function slider(merger: Merger): (from: number, to: number) => void {
  let [front, middle, back] = [0, 0, 0];
  return (from, to) => {
    if (from >= middle || from < front || to < back) {
      for (let item = to - 1; item >= from; item--) {
        merger.clear(SPARE_SLOTS + item);
        merger.addItem(SPARE_SLOTS + item, item);
        if (item + 1 < to) merger.addSlot(SPARE_SLOTS + item, SPARE_SLOTS + item + 1);
      }
      merger.clear(BACK);
      [front, middle, back] = [from, to, to];
    }
    while (back < to) merger.addItem(BACK, back++);
    merger.clear(RESULT);
    if (from < middle) merger.addSlot(RESULT, SPARE_SLOTS + from);
    merger.addSlot(RESULT, BACK);
  };
}
