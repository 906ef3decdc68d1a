"""Where a post can come from."""

# Promotions, rumours and seeded posts are put before people, and are no sign of their attention.
OWN_POSTS = ("rule", "model")
ORIGINS = (*OWN_POSTS, "promotion", "rumour", "seeded")
