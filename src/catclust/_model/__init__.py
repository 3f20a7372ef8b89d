"""Methods that share each row between the clusters."""
