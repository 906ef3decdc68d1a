"""What defines each named map: bounds, currency, categories and price lists."""
