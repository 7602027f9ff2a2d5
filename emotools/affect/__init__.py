"""The Affect Analysis Model of Neviarouskaya, Prendinger and Ishizuka (2009), with modules by stage.

cues (1) -> parsing or conllu, trees and clauses (2) -> words (3) -> phrases (4) -> sentences (5). `model` runs the
stages, and `output` serialises their results.
"""
