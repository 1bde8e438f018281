"""What follows from a lane's work-item id: its addresses, and the way its wave takes to a loop."""
