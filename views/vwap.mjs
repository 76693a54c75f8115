// The volume-weighted average of the field `price`, by the field `size`.
// Copy this file into the folder that `views:` names, and change the names to fit your data.
export default {
  measurement: 'trade',

  map: ({ fields: { price, size } }) => (price === undefined || !size ? undefined : { turnover: price * size, size }),

  // Averages cannot be merged, so a summary keeps the two sums and only `finish` divides them.
  reduce: (parts) => parts.reduce((a, b) => ({ turnover: a.turnover + b.turnover, size: a.size + b.size })),

  finish: ({ turnover, size }) => turnover / size,
};
