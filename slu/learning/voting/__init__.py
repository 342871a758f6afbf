"""The voting classifier of Feng and Hovy, and its meaning items."""
