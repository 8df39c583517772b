"""Reading what Open Agent Kit (OAK) stored."""
