function top(numbers, n) {
  return [...numbers].sort((a, b) => b - a).slice(0, n);
}

module.exports = { top };
