const FREE_FROM_CENTS = 5000;

exports.shippingCents = (orderCents) => (orderCents > FREE_FROM_CENTS ? 0 : 495);
