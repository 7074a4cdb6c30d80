"""Is one model better than another, and does ranking quality matter to the business."""
