"""What joins the stages."""
