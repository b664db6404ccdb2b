"""What the chapters share: parameters, stored results, and a way to show them."""
