"""Write-only values that effects may use."""
