<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:strip-space elements="*"/>
  <xsl:template match="@*|node()"><xsl:copy><xsl:apply-templates select="@*|node()"/></xsl:copy></xsl:template>
  <xsl:template match="/export"><leads><xsl:apply-templates select="contacts/contact"/></leads></xsl:template>
  <xsl:template match="contact"><lead><xsl:apply-templates select="@*|node()"/></lead></xsl:template>
  <xsl:template match="address | events"><xsl:apply-templates/></xsl:template>
  <xsl:template match="note | event[@type = 'open']"/>
  <xsl:template match="@at"><xsl:attribute name="month"><xsl:value-of select="substring(., 1, 7)"/></xsl:attribute></xsl:template>
</xsl:stylesheet>
