"""Rules, reasons and worked steps."""
