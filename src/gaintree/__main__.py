from gaintree.cli.process import launch

launch()
