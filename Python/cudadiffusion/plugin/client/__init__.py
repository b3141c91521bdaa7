"""What ParaView's client does for the user of either plugin: views, sliders, report and cancelling.

The compiled plugin holds a copy of these modules, so they import nothing else of the package.
"""
