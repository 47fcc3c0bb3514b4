"""What can be had: offers, what is in hand, services and the site."""
