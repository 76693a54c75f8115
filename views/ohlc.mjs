// Candles of the field `price`: open, high, low, close, and the volume of the field `size`.
// Copy this file into the folder that `views:` names, and change the names to fit your data.
export default {
  measurement: 'trade',

  // A trade is a candle of its own, so `reduce` need not tell values from summaries.
  map: ({ fields: { price, size = 0 } }) =>
    price === undefined ? undefined : { open: price, high: price, low: price, close: price, volume: size },

  // Values come in time order.
  reduce: (candles) =>
    candles.reduce((earlier, later) => ({
      open: earlier.open,
      high: Math.max(earlier.high, later.high),
      low: Math.min(earlier.low, later.low),
      close: later.close,
      volume: earlier.volume + later.volume,
    })),
};
